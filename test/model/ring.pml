/*
 * The protocol of lib/trace/ring.c for one run, for spin. Each atomic block is one instruction.
 * The first writer may die between any two. Any reclaimable chunk may be chosen, which covers every policy
 * of space.c. Checksums are left out: the protocol must not need them.
 *
 * A FAULT_ macro breaks one rule, to show that the assertions notice.
 */
#ifndef WRITERS
#define WRITERS 2
#endif
#ifndef RECORDS
#define RECORDS 2 /* for each writer */
#endif
#define LAPS 4 /* of a chunk */
#define CHUNKS 2
#define ROOM 2 /* records in a chunk */

#define KEPT 0
#define CYCLING 1
#define NOBODY 2

typedef ChunkWord { byte owner = NOBODY; byte lap; byte used; byte writers };
typedef Cell { byte front; byte back; byte sealed_lap };

ChunkWord chunk[CHUNKS];
Cell cell[CHUNKS * ROOM];
byte current[2]; /* index plus one */
byte kept_commits;
byte finishers;
byte dead; /* a process number; the writers have 1 and up */

#define SAME(i) (chunk[i].owner == seen.owner && chunk[i].lap == seen.lap && \
                 chunk[i].used == seen.used && chunk[i].writers == seen.writers)
#define SEALED(i, j) (cell[i * ROOM + j].sealed_lap == chunk[i].lap)

#ifdef FAULT_RECLAIM_BUSY
#define IDLE true
#else
#define IDLE (seen.writers == 0)
#endif

inline load(i) {
    seen.owner = chunk[i].owner; seen.lap = chunk[i].lap;
    seen.used = chunk[i].used; seen.writers = chunk[i].writers
}

inline empty_for(i, new_owner) {
    chunk[i].owner = new_owner; chunk[i].lap++; chunk[i].used = 0; chunk[i].writers = 0
}

/* What a reader may rely on at every moment. */
hidden byte c, r, gaps, kept_found;
inline read_all() {
    skip; /* nothing may jump into a d_step */
    d_step {
        kept_found = 0;
        for (c : 0 .. CHUNKS - 1) {
            gaps = 0;
            for (r : 0 .. ROOM - 1) {
                if
                :: r < chunk[c].used && SEALED(c, r) ->
                    assert(cell[c * ROOM + r].front != 0);
                    assert(cell[c * ROOM + r].front == cell[c * ROOM + r].back);
                    kept_found = kept_found + (chunk[c].owner == KEPT)
                :: r < chunk[c].used && !SEALED(c, r) -> gaps++
                :: else
                fi
            }
            assert(gaps <= chunk[c].writers)
        }
        assert(kept_found == kept_commits)
    }
}

inline seal() {
    atomic {
        cell[at].sealed_lap = seen.lap;
        kept_commits = kept_commits + (kind == KEPT);
        read_all()
    }
}

proctype writer(byte id) provided (_pid != dead)
{
    ChunkWord seen;
    byte done, kind, filling, index, at;
    bool ok;

next:
    atomic {
        if :: done == RECORDS -> goto finished :: else -> done++ fi;
        if :: kind = KEPT :: kind = CYCLING fi
    }
reserve:
#ifdef FAULT_WAIT
    chunk[0].writers == 0;
#endif
    filling = current[kind];
    /* A compare-and-swap loop acts as its last turn alone. */
    atomic {
        index = (filling -> filling - 1 : 0);
        load(index);
        ok = filling && seen.owner == kind && seen.used < ROOM;
        if
        :: ok -> at = index * ROOM + seen.used; chunk[index].used++; chunk[index].writers++
        :: else
        fi;
        read_all()
    }
    if :: ok -> goto write :: else fi;

    atomic {
        select(index : 0 .. CHUNKS - 1);
        load(index);
        if
        :: seen.owner == NOBODY || (seen.owner == CYCLING && IDLE)
#ifdef FAULT_RECLAIM_KEPT
        :: seen.owner == KEPT && IDLE
#endif
        :: else -> goto next /* refused */
        fi
    }
    if :: current[kind] != filling -> goto reserve :: else fi;
    atomic {
        ok = SAME(index);
        if :: ok -> empty_for(index, kind); load(index) :: else fi;
        read_all()
    }
    if :: !ok -> goto reserve :: else fi;
    atomic { ok = current[kind] == filling; if :: ok -> current[kind] = index + 1 :: else fi }
    atomic { if :: !ok && SAME(index) -> empty_for(index, NOBODY) :: else fi; read_all() }
    /* Keeps the search finite; the real loop turns only while others make progress. */
    if :: ok && chunk[index].lap < LAPS -> goto reserve :: else -> goto next fi;

write:
#ifdef FAULT_SEAL_FIRST
    seal();
#endif
    atomic { assert(chunk[index].lap == seen.lap); cell[at].front = id + 1; read_all() }
    atomic { assert(chunk[index].lap == seen.lap); cell[at].back = id + 1; read_all() }
#ifndef FAULT_SEAL_FIRST
    seal();
#endif
    atomic {
        if :: chunk[index].lap == seen.lap -> chunk[index].writers-- :: else fi;
        read_all()
    }
    goto next;
finished:
    finishers++
}

init
{
    byte i;

    atomic { for (i : 0 .. WRITERS - 1) { run writer(i) } }
    if :: dead = 1 :: skip fi;
    /* When nothing can move any more, no living writer is left waiting. */
    timeout -> assert(finishers >= WRITERS - dead)
}
