"""The HTML page, in headless Chromium."""
import html
import json
import os
import re
import shutil

import harness
from reported import READER, WRITER, Reported

# Runs after the page's own script, and leaves its result where --dump-dom shows it.
PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
function click(selector) {
  const node = document.querySelector(selector);
  node.scrollIntoView({ block: 'center', inline: 'center' });
  const box = node.getBoundingClientRect();
  document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2).click();
}
let probed;
try { probed = (() => { %s })(); } catch (error) { probed = error.stack; }
document.body.dataset.probed = JSON.stringify(probed);
</script></body>"""
OFFLINE = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
           "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]


class Page(Reported):
    def probe(self, script, *, dark=False, status=harness.RACES):
        browser = shutil.which("chromium") or shutil.which("chromium-browser")
        harness.require(browser or "chromium")
        written = self.reporter("--format=html", status=status).stdout
        before, _, after = written.rpartition("</body>")
        page = self.folder / "page.html"
        page.write_text(before + PROBE % script + after, encoding="utf-8")
        result = self.call([
            browser, "--headless", *OFFLINE, *(["--no-sandbox"] if os.geteuid() == 0 else []),
            f"--user-data-dir={self.folder / 'profile'}", "--window-size=1200,900",
            f"--blink-settings=preferredColorScheme={0 if dark else 1}", "--dump-dom",
            page.as_uri()], check=True)
        return json.loads(html.unescape(re.search(r'data-probed="([^"]*)"', result.stdout)[1]))


class Drawing(Page):
    def test_draws_the_race_and_shows_source_on_a_click(self):
        self.record_suite()
        seen = self.probe("""
            const counts = ['.event.write.racing', '.event.read.racing', '.window', '.changed']
              .map((part) => all('.variable')[0].querySelectorAll(part).length);
            const locked = all('.variable:first-of-type .lane:has(.lock) .party');
            click('.variable .event.read.racing');
            return { counts, locked: locked.map((node) => node.textContent),
                     findings: texts('.finding summary b'), names: texts('.variable .name'),
                     lanes: texts('.lane.racing .party'), source: texts('.detail .here'),
                     outside: all('[src], [href], link').length };""")
        self.assertEqual(seen["findings"], [self.report().findings[0]["title"]])
        self.assertEqual(seen["names"], ["APP_SOCKET", "APP_LEVEL"])
        self.assertEqual((seen["lanes"], seen["locked"]), ([WRITER, READER], [WRITER]))
        self.assertTrue(all(seen["counts"]), seen)
        self.assertIn("// the read", seen["source"][0])
        self.assertEqual(seen["outside"], 0)

    def test_opens_with_the_causes_and_shows_source_unasked(self):
        source = harness.SUBJECTS / "advice" / "four_variables.rs"
        self.record([harness.build(source), "--test-threads=1"], cwd=source.parent, check=True,
                    env={"ENVRACE_TRACE": self.trace})
        first, rows, lines, order = self.probe("""
            const seen = all('.here').filter((node) => node.checkVisibility());
            return [document.querySelector('header').nextElementSibling.className,
                    all('.causes tbody tr').map((row) => [...row.cells].map((c) => c.textContent)),
                    seen.map((node) => node.textContent),
                    all('.finding .side, .finding dl').map((n) => n.className || n.tagName)];""")
        [cause] = self.report().json["causes"]
        self.assertEqual(first, "causes")
        self.assertEqual([row[2:] for row in rows], [["4", cause["fix"]["text"]]])
        self.assertRegex(rows[0][1], rf"^{re.escape(cause['title'])}set four_variables.rs:\d+$")
        self.assertEqual(order, ["side", "side", "DL"])
        self.assertRegex("".join(lines), r"(?s)env::set_var.*env::var\(")

    def test_follows_light_and_dark(self):
        self.record_suite("fixed")
        script = """const style = getComputedStyle(document.body);
            const red = (color) => Number(color.match(/\\d+/)[0]);
            return red(style.backgroundColor) - red(style.color);"""
        self.assertGreater(self.probe(script, status=harness.CLEAN), 150)
        self.assertLess(self.probe(script, dark=True, status=harness.CLEAN), -150)

    def test_names_stay_text(self):
        self.record_hostile_names()
        images, title, parties = self.probe("""
            click('.variable .event');
            return [all('img').length, document.title, texts('.lane .party')];""")
        self.assertEqual(images, 0)
        self.assertIn("1 race", title)
        self.assertTrue(any("</script><img src=x" in party for party in parties), parties)

    def test_quotes_no_file_from_outside_the_checkout(self):
        checkout = self.record_checkout("app")
        self.assertIn("// the read", self.reporter("--format=html").stdout)
        source = checkout / "app" / "src" / "suite.rs"
        source.symlink_to(source.rename(self.folder / "private.rs"))
        page = self.reporter("--format=html").stdout
        self.assertNotIn("// the read", page)
        self.assertRegex(page, rf"(?s)<pre>race .*{READER}.*</pre>")


class LargeSuite(Page):
    def test_stays_small_and_reaches_every_lane(self):
        self.record([harness.build("output/crowd.c"), "5000"], check=True,
                    cwd=harness.SUBJECTS / "output", env={"ENVRACE_TRACE": self.trace})
        seen = self.probe("""
            const nodes = all('*').length, first = texts('.position')[0];
            click('.next');
            const second = texts('.position')[0];
            const search = document.querySelector('input[type=search]');
            search.value = 'CASE_4999';
            search.dispatchEvent(new Event('input'));
            click('.variable .event');
            return { nodes, first, second, lanes: texts('.lane bdi'),
                     source: texts('.detail .here') };""")
        self.assertLess(seen["nodes"], 2000)
        self.assertRegex(seen["first"], "^1\u201320 of 5,00. lanes")
        self.assertRegex(seen["second"], "^21\u201340 ")
        self.assertEqual(seen["lanes"], ["suite::case_4999"])
        self.assertIn("the read", seen["source"][0])
