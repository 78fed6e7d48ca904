"""Confines the calling process for good: Landlock and seccomp on Linux, Seatbelt on macOS."""

import errno
import fcntl
import importlib.util
import os
import resource
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

import nono_py
import psutil

from harness.arenas.brain import BASE_PACKAGES
from harness.errors import HarnessError

MAX_EXTRA_MEMORY = 2 << 30
MAX_FILE_BYTES = 64 << 20
MAX_OPEN_FILES = 64

# Every other call fails. None of these starts a process, opens a socket, signals, makes a folder or changes a mode.
SYSTEM_CALLS = """
    access brk chdir clock_getres clock_gettime clock_nanosleep close exit exit_group faccessat faccessat2 fstat
    futex getcwd getdents64 getegid geteuid getgid getpid getrandom getrusage gettid gettimeofday getuid
    lseek lstat madvise mmap mprotect mremap munmap nanosleep newfstatat pread64 read
    readlink readlinkat rename renameat renameat2 restart_syscall rt_sigaction rt_sigprocmask rt_sigreturn
    sched_getaffinity sched_yield sigaltstack stat statx sysinfo times uname unlink unlinkat write writev
""".split()  # noqa: SIM905


def require_support() -> None:
    """Raise HarnessError if this machine cannot sandbox brains."""
    problem = "" if nono_py.is_supported() else nono_py.support_info().details
    if sys.platform == "linux" and not problem:
        try:
            importlib.import_module("pyseccomp")
        except RuntimeError:
            problem = "libseccomp is not installed"
    if problem:
        raise HarnessError(
            f"Brains cannot be sandboxed on this machine: {problem}. "
            "If you trust every brain that will play, pass --no-sandbox."
        )


def confine(readable: Path, writable: Iterable[Path], packages: Iterable[str]) -> None:
    """Confine this process to these folders and packages.

    Packages are allowed one by one, because sealed brains are installed beside them.
    """
    allowed = nono_py.CapabilitySet()
    for path in (readable, *_interpreter_files(), *_package_files((*BASE_PACKAGES, *packages))):
        if path.exists():
            (allowed.allow_path if path.is_dir() else allowed.allow_file)(str(path), nono_py.AccessMode.READ)
    for path in writable:
        allowed.allow_path(str(path), nono_py.AccessMode.READ_WRITE)
    allowed.block_network()
    _limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
    _limit(resource.RLIMIT_NOFILE, MAX_OPEN_FILES)
    _limit(resource.RLIMIT_CORE, 0)
    if sys.platform == "linux":
        _limit(resource.RLIMIT_AS, psutil.Process().memory_info().vms + MAX_EXTRA_MEMORY)
        nono_py.apply_seccomp(allowed)
        _filter_system_calls()
    else:
        nono_py.apply(allowed)


def _limit(kind: int, most: int) -> None:
    _, hard = resource.getrlimit(kind)
    most = most if hard == resource.RLIM_INFINITY else min(most, hard)
    resource.setrlimit(kind, (most, most))


def _interpreter_files() -> list[Path]:
    library = Path(sysconfig.get_path("stdlib"))
    standard = [path for path in library.iterdir() if not path.name.endswith("-packages")]
    system = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or "system")
    shared = [path for folder in (library.parent, Path("/usr/lib64")) for path in folder.glob("*.so*")]
    return [*standard, system, *shared, Path("/etc/ld.so.cache"), Path("/System/Library")]


def _package_files(names: Iterable[str]) -> list[Path]:
    """The files of these packages.

    Looking a package up also leaves Python a listing of its parent, which the sandbox cannot make.
    """
    paths = []
    for spec in filter(None, map(importlib.util.find_spec, names)):
        for path in map(Path, spec.submodule_search_locations or filter(None, [spec.origin])):
            paths += [path, path.with_name(f"{path.name}.libs")]
    return paths


def _filter_system_calls() -> None:
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EACCES))
    for name in SYSTEM_CALLS:
        rules.add_rule(pyseccomp.ALLOW, name)
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL):
        rules.add_rule(pyseccomp.ALLOW, "fcntl", pyseccomp.Arg(1, pyseccomp.EQ, command))
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    for mask, flags in ((os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR)):
        rules.add_rule(pyseccomp.ALLOW, "openat", pyseccomp.Arg(2, pyseccomp.MASKED_EQ, mask, flags))
    rules.load()
