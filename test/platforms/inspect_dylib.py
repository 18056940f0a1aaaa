#!/usr/bin/env python3
"""Check what can be read from libenvrace.dylib without a Mac: inspect_dylib.py CPU DYLIB."""
import re
import subprocess
import sys
from pathlib import Path

RUNTIME = Path(__file__).resolve().parents[2] / "lib" / "runtime"
POINTER_SIZE = 8

ESSENTIAL = set("""
    getenv setenv unsetenv putenv mktime localtime localtime_r tzset strftime
    posix_spawn posix_spawnp execve execvp pthread_create pthread_join pthread_setname_np
    pthread_mutex_lock pthread_mutex_unlock pthread_cond_wait pthread_rwlock_rdlock
    dispatch_semaphore_wait dispatch_semaphore_signal""".split())
FORBIDDEN = {"dlsym", "dlopen", "malloc", "calloc", "free", "_tlv_bootstrap", "printf", "fprintf"}


def dump(dylib: str, *options: str) -> str:
    command = ["llvm-objdump", "--macho", *options, dylib]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def plain(symbol: str) -> str:
    return re.sub(r"^(open|openat)\$NOCANCEL", r"\1_nocancel", symbol[1:]).partition("$")[0]


def hooks_in_source() -> set:
    files = [*RUNTIME.glob("hooks/*.c"), *RUNTIME.glob("platform/darwin/hooks_*.c")]
    after_type = r"(?:_FILE_CALL|_LOOK|_LOOKING|_READDIR)?\([^,]+, "
    hook = re.compile(rf"^INTERPOSE(?:{after_type}|_(?!OPEN_USING)\w+\()(\w+)", re.M)
    return {name for file in files for name in hook.findall(file.read_text())}


def read_table(dylib: str) -> list:
    """(replacement, original) for each entry of __interpose; None where a half is not set."""
    size, start = (int(field, 16) for field in re.search(
        r"__interpose +(\w+) (\w+)", dump(dylib, "--section-headers")).groups())
    offset = int(re.search(r"sectname __interpose.*?offset (\d+)",
                           dump(dylib, "--private-headers"), re.S)[1])
    functions = {int(address, 16): plain(name) for address, name in
                 re.findall(r"^(\w+) l +F __TEXT,__text (\S+)", dump(dylib, "--syms"), re.M)}
    rebased = {int(address, 16) for address in
               re.findall(r"__interpose +(\w+)", dump(dylib, "--rebase"))}
    bound = {int(address, 16): plain(name) for address, name in
             re.findall(r"__interpose +(\w+) pointer +0 libSystem +(\S+)", dump(dylib, "--bind"))}
    contents = Path(dylib).read_bytes()[offset:offset + size]
    return [(functions.get(int.from_bytes(contents[at:at + POINTER_SIZE], "little"))
             if start + at in rebased else None, bound.get(start + at + POINTER_SIZE))
            for at in range(0, size, 2 * POINTER_SIZE)]


def find_faults(cpu: str, dylib: str, table: list) -> list:
    hooked = [original for _, original in table]
    imports = {plain(name) for name in re.findall(r"\*UND\* (\S+)", dump(dylib, "--syms"))}
    exports = {plain(name) for name in re.findall(r"^0x\w+ +(\S+)",
                                                  dump(dylib, "--exports-trie"), re.M)}
    libraries = re.findall(r"^\t(\S+)", dump(dylib, "--dylibs-used"), re.M)[1:]

    faults = [f"{original} is paired with {replacement}" for replacement, original in table
              if replacement != f"interposed_{original}"]
    faults += [f"{name} is not interposed"
               for name in (ESSENTIAL | hooks_in_source()) - set(hooked)]
    faults += [f"{name} is interposed twice" for name in set(hooked) if hooked.count(name) > 1]
    faults += [f"it calls {name}" for name in imports & FORBIDDEN]
    faults += [f"it exports {name}" for name in exports if not name.startswith(("envrace_", "_"))]
    if "_Unwind_Backtrace" not in imports:
        faults.append("it does not use the system's libunwind")
    if libraries != ["/usr/lib/libSystem.B.dylib"]:
        faults.append(f"it needs {libraries}")
    if not re.search(rf"MH_MAGIC_64 +{cpu.upper()} +ALL .* DYLIB", dump(dylib, "--private-header")):
        faults.append(f"it is not a dylib for {cpu}")
    return faults


def main(cpu: str, dylib: str) -> int:
    table = read_table(dylib)
    faults = find_faults(cpu, dylib, table)
    for fault in faults:
        print(f"{dylib}: {fault}", file=sys.stderr)
    if not faults:
        print(f"{dylib}: {len(table)} functions interposed")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
