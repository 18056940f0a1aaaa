// Draws the report from the data that html.c embeds. Names only ever become text nodes.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);

const LANES_PER_PAGE = 20;
const LINES_WITH_SOURCE = 2; // of each group
const SITES_NAMED = 2; // a fix's sentence has room for these
const TIMELINES_OPEN = 8;
const PIXELS_PER_ACCESS = 16;
const MINOR_STEP = 0.25; // the room for a lane's start or end, against 1 for an access
const STATES = ['racy', 'suspect', 'guarded', 'private', 'read-only'];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

function button(className, label, action) {
  const node = element('button', className, label);
  node.type = 'button';
  node.addEventListener('click', action);
  return node;
}

// The content is built on first opening, which keeps a large report quick to load.
function folded(className, summary, build) {
  const node = element('details', className, element('summary', '', summary));
  node.fill = () => {
    if (node.open && node.children.length === 1) node.append(build());
  };
  node.addEventListener('toggle', node.fill);
  return node;
}

function unfold(details) {
  details.open = true;
  details.fill();
}

const plural = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

function duration(nanoseconds) {
  const milliseconds = nanoseconds / 1e6;
  return `${milliseconds.toFixed(milliseconds < 100 ? 3 : 1)} ms`;
}

// ---- Stacks ----

function drawSource(source) {
  return element('pre', 'source', source.lines.map((line, index) => {
    const number = source.first + index;
    return element('span', number === source.line ? 'here' : '',
      element('span', 'number', String(number)), line, '\n');
  }));
}

function drawFrame(frame) {
  return element('div', frame.user ? 'frame user' : 'frame',
    element('span', 'function', frame.name ?? '??'), ' ', element('span', 'place', frame.place),
    frame.source && drawSource(frame.source));
}

function drawStack(access) {
  const frames = access.stack.map((number) => data.frames[number]);
  if (!frames.length) return element('p', 'quiet', 'No stack was kept for this access.');
  const own = frames.filter((frame) => frame.user);
  if (!own.length) return element('div', 'stack', frames.map(drawFrame));
  return element('div', 'stack', own.map(drawFrame),
    own.length < frames.length && folded('quiet', `all ${plural(frames.length, 'frame')}`,
      () => element('div', '', frames.map((frame) => drawFrame({ ...frame, source: null })))));
}

function remarksOn(access) {
  return [
    access.holds,
    access.through && `${access.verb === 'spawn' ? 'starts' : 'through'} ${access.through}`,
    access.value !== undefined && `value ${access.value}`,
    access.count && plural(access.count, 'time'),
    access.crashed && 'crashed in this call',
  ].filter(Boolean).join(', ');
}

// ---- Timelines ----

const isRacing = (lane) => lane.events.some((event) => event.racing);

function findingsOn(variable) {
  return [...data.findings, ...data.suspects, ...data.accepted].filter(
    (finding) => finding.variable === variable.name && finding.program === variable.program);
}

// The pair that a finding shows comes first, so that page one has it however large the suite is.
function byInterest(variable) {
  const featured = new Set(findingsOn(variable).flatMap(
    (finding) => [true, false].flatMap((writes) =>
      finding.groups.filter((group) => group.writes === writes).slice(0, writes ? 2 : 1)
        .map((group) => group.parties[0]))));
  const rank = (lane) => 2 * featured.has(lane.party) + isRacing(lane);
  return [...variable.lanes].sort((a, b) => rank(b) - rank(a) || a.start - b.start);
}

// Accesses lie microseconds apart and tests seconds, so by default only their order is to scale.
function makeAxis(lanes, toScale) {
  const accesses = new Set(lanes.flatMap((lane) => lane.events.map((event) => event.time)));
  const ends = lanes.flatMap((lane) => [lane.start, lane.end, ...lane.changed ?? []]);
  const times = [...new Set([...accesses, ...ends])].sort((a, b) => a - b);
  const [first, last] = [times[0], times[times.length - 1]];
  const steps = new Map();
  let length = 0;
  for (const time of times) {
    const room = accesses.has(time) ? 1 : MINOR_STEP;
    steps.set(time, length + room / 2);
    length += room;
  }
  const share = (time) => toScale ? (time - first) / (last - first || 1) : steps.get(time) / length;
  return { first, last, length, percent: (time) => 100 * share(time) };
}

function drawSpan(className, axis, from, until, title) {
  const node = element('div', className);
  node.style.left = `${axis.percent(from)}%`;
  node.style.width = `${Math.max(0, axis.percent(until) - axis.percent(from))}%`;
  if (title) node.title = title;
  return node;
}

// Locks are seen only at accesses: a bar joins neighbours that hold the same one.
function drawLocks(lane, axis) {
  return lane.events.map((event, index) => {
    if (!event.locks) return null;
    const next = lane.events[index + 1];
    const stays = next?.locks?.some((lock) => event.locks.includes(lock));
    return drawSpan('lock', axis, event.time, stays ? next.time : event.time, event.holds);
  });
}

function drawEvent(lane, event, axis, select) {
  const classes = `event ${event.writes ? 'write' : 'read'}${event.racing ? ' racing' : ''}`;
  const node = button(classes, '', () => select(node, lane, event));
  node.style.left = `${axis.percent(event.time)}%`;
  node.title = `${event.verb} at ${duration(event.time)}, ${remarksOn(event)}`;
  node.setAttribute('aria-label', `${lane.party}: ${node.title}`);
  return node;
}

function drawLane(lane, axis, select) {
  const name = element('div', 'party', element('bdi', '', lane.party));
  name.title = lane.party;
  const track = element('div', 'track',
    drawSpan('life', axis, lane.start, lane.end),
    lane.changed && drawSpan('changed', axis, ...lane.changed, 'has the variable changed'),
    drawLocks(lane, axis),
    lane.events.map((event) => drawEvent(lane, event, axis, select)));
  return element('div', isRacing(lane) ? 'lane racing' : 'lane', name, track);
}

function raceWindows(lanes) {
  const windows = lanes
    .filter((lane) => lane.changed && lane.events.some((event) => event.racing && event.writes))
    .map((lane) => [...lane.changed]).sort((a, b) => a[0] - b[0]);
  return windows.reduce((merged, next) => {
    const last = merged[merged.length - 1];
    if (last && next[0] <= last[1]) last[1] = Math.max(last[1], next[1]);
    else merged.push(next);
    return merged;
  }, []);
}

function drawChart(lanes, toScale, select) {
  if (!lanes.length) return element('p', 'quiet', 'No lane matches.');
  const axis = makeAxis(lanes, toScale);
  const chart = element('div', 'chart',
    element('div', 'windows', raceWindows(lanes).map((span) => drawSpan('window', axis, ...span))),
    element('div', 'lane axis', element('div', 'party'), element('div', 'track',
      element('span', '', duration(axis.first)),
      element('span', '', toScale ? 'time' : 'order of events'),
      element('span', '', duration(axis.last)))),
    lanes.map((lane) => drawLane(lane, axis, select)));
  if (!toScale) chart.style.setProperty('--least-width', `${axis.length * PIXELS_PER_ACCESS}px`);
  return element('div', 'scroller', chart);
}

function checkbox(label, onChange) {
  const input = element('input');
  input.type = 'checkbox';
  input.addEventListener('change', () => onChange(input.checked));
  return element('label', '', input, ` ${label}`);
}

function drawTimeline(variable) {
  const lanes = byInterest(variable);
  const view = { filter: '', racingOnly: false, toScale: false, page: 0 };
  const chart = element('div');
  const detail = element('div', 'detail');
  const position = element('span', 'position');
  const previous = button('previous', 'Previous', () => change({ page: view.page - 1 }));
  const next = button('next', 'Next', () => change({ page: view.page + 1 }));
  const search = element('input');

  function select(node, lane, event) {
    chart.querySelector('.selected')?.classList.remove('selected');
    node.classList.add('selected');
    detail.replaceChildren(
      element('p', '', element('b', '', lane.party), ` ${node.title}`), drawStack(event));
    detail.scrollIntoView({ block: 'nearest' });
  }

  function change(changes) {
    Object.assign(view, changes);
    const matching = lanes.filter((lane) =>
      lane.party.toLowerCase().includes(view.filter) && (!view.racingOnly || isRacing(lane)));
    const first = view.page * LANES_PER_PAGE;
    const shown = matching.slice(first, first + LANES_PER_PAGE).sort((a, b) => a.start - b.start);
    chart.replaceChildren(drawChart(shown, view.toScale, select));
    detail.replaceChildren();
    position.textContent = `${first + Math.min(1, shown.length)}\u2013${first + shown.length} of ${
      plural(matching.length, 'lane')}`;
    previous.disabled = view.page === 0;
    next.disabled = first + shown.length >= matching.length;
  }

  search.type = 'search';
  search.placeholder = 'Filter by name';
  search.setAttribute('aria-label', search.placeholder);
  search.addEventListener('input', () => change({ filter: search.value.toLowerCase(), page: 0 }));
  change({});
  const crowded = lanes.length > LANES_PER_PAGE;
  const controls = element('div', 'controls',
    crowded && search,
    lanes.some(isRacing) && !lanes.every(isRacing) &&
      checkbox('racing only', (racingOnly) => change({ racingOnly, page: 0 })),
    checkbox('time to scale', (toScale) => change({ toScale })),
    crowded && [previous, next, position]);
  return element('div', 'timeline', controls, chart, detail);
}

function drawVariable(variable) {
  const facts = [
    plural(variable.lanes.length, 'lane'),
    variable.guards.length &&
      `${variable.state === 'guarded' ? '' : 'partly '}under ${variable.guards.join(', ')}`,
    variable.program && `in ${variable.program.split('/').pop()}`,
  ].filter(Boolean).join(', ');
  return folded('card variable', [
    element('b', 'name', variable.name), element('span', `badge ${variable.state}`, variable.state),
    element('span', 'quiet', facts),
  ], () => drawTimeline(variable));
}

function drawLegend() {
  const entries = [['event write', 'write'], ['event read', 'read'],
    ['event write racing', 'part of a race'], ['lock', 'lock held'],
    ['changed', 'variable changed'], ['window', 'race window']];
  return element('p', 'legend', entries.map(([className, label]) =>
    element('span', '', element('i', className), label)),
  element('span', '', 'Click an access for its stack.'));
}

const timelines = new Map(data.variables.filter((variable) => variable.lanes.length)
  .sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state))
  .map((variable) => [variable, drawVariable(variable)]));

// ---- Findings ----

const severityClass = (race) => ['failing', 'can crash'].includes(race.severity) ? 'racy' : 'suspect';

// QUOTED holds the places whose source the card has shown already.
function drawLine(line, quoted) {
  const frame = line.stack.map((number) => data.frames[number]).find((each) => each.source);
  const isNew = quoted && frame && !quoted.has(frame.place);
  if (isNew) quoted.add(frame.place);
  return element('div', 'line',
    folded('access', [
      element('span', line.writes ? 'verb writes' : 'verb', line.verb),
      element('span', 'path', line.path), element('span', 'quiet', line.remarks),
    ], () => drawStack(line)),
    isNew && drawSource(frame.source));
}

function drawGroup(group, quoted) {
  const [first, ...rest] = group.parties;
  const name = element('b', 'name', first);
  return element('div', 'side',
    rest.length
      ? folded('crowd', [name, element('span', 'quiet', `and ${rest.length.toLocaleString('en')} more`)],
        () => element('p', 'name', rest.join(', ')))
      : name,
    group.lines.map((line, index) => drawLine(line, index < LINES_WITH_SOURCE && quoted)));
}

function drawParties(race) {
  const quoted = new Set();
  const sorts = [[true, 'more writer'], [false, 'more reader']].flatMap(([writes, noun]) => {
    const groups = race.groups.filter((group) => group.writes === writes);
    const rest = groups.filter((group) => !group.shown);
    const count = rest.reduce((sum, group) => sum + group.parties.length, 0);
    return [...groups.filter((group) => group.shown).map((group) => drawGroup(group, quoted)),
      count && folded('more', `and ${plural(count, noun)}`,
        () => element('div', '', rest.map((group) => drawGroup(group, quoted))))];
  });
  const child = { parties: ['the child process'], lines: [race.childRead] };
  return [...sorts, race.childRead && drawGroup(child, quoted)];
}

const drawFailure = (failure) => element('div', 'failure', failure.text,
  failure.message.length && element('pre', 'source', failure.message.join('\n')));

function drawAdvice(race) {
  const [failure, ...others] = race.failures;
  const rows = [
    ['damage', race.damage],
    ['fails', failure && [drawFailure(failure), others.length && folded('quiet',
      `and ${plural(others.length, 'more test')}`, () => element('div', '', others.map(drawFailure)))]],
    ['reads', race.variables.length > 1 && race.variables.join(', ')],
    ['guard', race.guard],
    ['doubt', race.doubt],
    [race.severity === 'latent' ? 'latent' : 'rerun', race.standing],
    ...race.guard ? [] : [
      ['risk', race.risk],
      ['elsewhere', race.elsewhere],
      ['fix', [race.fix, race.sites?.length > SITES_NAMED && folded('quiet',
        `all ${plural(race.sites.length, 'place')}`, () => element('pre', '', race.sites.join('\n')))]],
      ['run', race.replay && element('code', '', race.replay)]],
  ];
  return element('dl', '', rows.filter(([, content]) => content).flatMap(
    ([label, content]) => [element('dt', '', label), element('dd', '', content)]));
}

function timelineLink(finding) {
  const variable = [...timelines.keys()].find(
    (each) => each.name === finding.variable && each.program === finding.program);
  return variable && button('link', 'Show the timeline', () => {
    unfold(timelines.get(variable));
    timelines.get(variable).scrollIntoView();
  });
}

function drawCard(race, style, badge) {
  const card = folded(`card finding ${style}`, [
    element('code', 'quiet', race.id), element('b', '', race.title),
    element('span', 'badge', race.kind), element('span', `badge ${style}`, badge),
  ], () => element('div', '', drawParties(race), drawAdvice(race), timelineLink(race)));
  card.id = `${style}-${race.id}`;
  return card;
}

const standingOf = (race) => race.severity === 'unproven' ? race.evidence : race.severity;
const drawRace = (race) => drawCard(race, severityClass(race), standingOf(race));

function drawCause(cause) {
  const races = cause.races.map((index) => data.findings[index]);
  if (races.length === 1) return drawRace({ ...races[0], sites: cause.sites });
  return folded(`card finding ${severityClass(cause)}`, [
    element('b', '', cause.title), element('span', 'badge', plural(races.length, 'race')),
    element('span', `badge ${severityClass(cause)}`, standingOf(cause)),
  ], () => element('div', '', drawParties(cause), drawAdvice(cause), timelineLink(cause),
    folded('more', `each of the ${races.length} races`, () => element('div', '', races.map(drawRace)))));
}

function drawCauseRow(cause, card) {
  const tests = cause.failures.map((failure) => failure.test ?? 'the program');
  const write = cause.groups[0]?.lines.find((line) => line.writes);
  const show = () => {
    unfold(card);
    card.scrollIntoView();
  };
  return element('tr', '',
    element('td', '', element('span', `badge ${severityClass(cause)}`, standingOf(cause))),
    element('td', '', button('link', cause.title, show),
      write && element('div', 'path', `${write.verb} ${write.path}`),
      tests.length && element('div', 'quiet name', `fails ${tests[0]}${
        tests.length > 1 ? ` and ${tests.length - 1} more` : ''}`)),
    element('td', 'number', String(cause.races.length)),
    element('td', '', cause.fix));
}

function drawCauses() {
  const cards = data.causes.map(drawCause);
  data.causes.forEach((cause, index) => {
    if (cause.severity !== 'latent' || index === 0) unfold(cards[index]);
  });
  const heads = ['', 'Cause', 'Races', 'Fix'].map((head) => element('th', '', head));
  return {
    table: cards.length && element('table', 'causes', element('thead', '', element('tr', '', heads)),
      element('tbody', '', data.causes.map((cause, index) => drawCauseRow(cause, cards[index])))),
    section: cards.length && element('section', '', element('h2', '', 'Causes'), cards),
  };
}

function drawFindings(heading, races, style) {
  return races.length && element('section', '', element('h2', '', heading),
    races.map((race) => drawCard(race, style, style === 'guarded' ? style : race.evidence)));
}

// ---- The page ----

function drawRemarks(label, style, remarks) {
  return remarks.map((remark) => element('p', `remark ${style}`, element('b', '', label), ` ${remark}`));
}

function drawVariables() {
  const unwritten = [...new Set(data.variables.filter((variable) => !variable.lanes.length)
    .map((variable) => variable.name))];
  [...timelines.values()].slice(0, TIMELINES_OPEN).forEach(unfold);
  return data.variables.length && element('section', '', element('h2', '', 'Variables'),
    timelines.size && drawLegend(), [...timelines.values()],
    unwritten.length && element('p', 'quiet', `Only read: ${unwritten.join(', ')}`));
}

function drawPage() {
  const clean = data.complete && !data.suspects.length ? 'guarded' : 'suspect';
  const causes = drawCauses();
  return element('div', '',
    element('header', '', element('h1', '', 'envrace'),
      element('p', `summary ${data.findings.length ? 'racy' : clean}`, data.summary),
      data.commands.map((command) => element('code', 'quiet', command))),
    causes.table,
    data.next && element('p', 'remark', element('b', '', `Next, ${data.nextPurpose}: `),
      element('code', '', data.next)),
    drawRemarks('Blind spot:', 'suspect', data.blindSpots),
    drawRemarks('Warning:', 'suspect', data.warnings),
    drawRemarks('Note:', '', [...data.notes, data.linesHint].filter(Boolean)),
    causes.section,
    drawFindings('Suspects', data.suspects, 'suspect'),
    drawFindings('Cleared by reruns', data.guarded, 'guarded'),
    drawFindings('Accepted', data.accepted, 'accepted'),
    drawVariables());
}

document.getElementById('page').replaceChildren(drawPage());
