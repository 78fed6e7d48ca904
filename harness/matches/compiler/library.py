"""One function's LLVM code, which is linked, optimised and turned into machine code only when that is needed.

numba does all three at once for every function, and keeps only the result. Here the code is kept as it was before
linking, so a caller is not translated again when a function that it calls is edited. The steps are numba's own, in
its own order.
"""

# numba's stubs leave out its private parts.
# mypy: allow-untyped-calls, disable-error-code="attr-defined"

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, ClassVar

from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.environment import lookup_environment

from sim.cache import digest_of
from sim.checked_cache import read_checked, write_checked

ENVIRONMENT_PREFIX = "_ZN08NumbaEnv"
# These stand for addresses in this process: of a large array, say, or of a function that is still being compiled.
LOCAL_PREFIXES = ("numba.dynamic.globals", RuntimeLinker.PREFIX)


class FunctionLibrary(JITCodeLibrary):
    """numba's library for one of a brain's functions. `kernels` are the libraries that are called and never copied."""

    _by_symbol: ClassVar[dict[str, "FunctionLibrary"]] = {}

    def __init__(self, codegen: Any, name: str, folder: Path, kernels: Collection[Any]) -> None:
        super().__init__(codegen, name)
        self.enable_object_caching()
        self._folder, self._kernels = folder, kernels
        self.symbol = ""  # unique to one translation, in any process
        self.bitcode = b""  # before linking
        self.parts: list[FunctionLibrary | bytes] = []  # what it links with, in order: functions, and numba's own code
        self.new_symbols: dict[str, str] = {}  # for the functions that it calls, where they have been translated since
        self.environments: list[Any] = []  # kept alive here
        self.is_portable = True  # whether another process can use its code
        self.has_copies = False  # whether numba's own code brought some of the brain's functions with it
        self._is_linked = self._is_loaded = False

    @property
    def key(self) -> str:
        """What identifies its code once it is linked."""
        return digest_of(self.symbol, *(each.key for each in self.parts if isinstance(each, FunctionLibrary)))[:32]

    def finalize(self) -> None:
        """Keep the code as numba has translated it, with all that it will be linked to."""
        self.bitcode, modules = self._final_module.as_bitcode(), [self._final_module]
        for library in dict.fromkeys(self._linking_libraries):
            if isinstance(library, FunctionLibrary):
                self.parts.append(library)
                self.is_portable &= library.is_portable
            elif library not in self._kernels:
                modules.append(library._get_module_for_linking())
                self.parts.append(modules[-1].as_bitcode())
                self.has_copies |= any(isinstance(each, FunctionLibrary) for each in _linked_into(library))
        names = [each.name for module in modules for each in module.global_variables]
        self.environments = _environments(names)
        self.is_portable &= not any(name.startswith(LOCAL_PREFIXES) for name in names)
        self._finalized = True
        if not self.is_portable:
            # numba may find a recursive function by its symbol, so both ends of such a call need machine code.
            recursive = (self._by_symbol.get(name.removeprefix(RuntimeLinker.PREFIX)) for name in names)
            for library in (*filter(None, recursive), self):
                library._load()

    def name_as(self, symbol: str) -> None:
        self.symbol, self._by_symbol[symbol] = symbol, self

    def restore(self, bitcode: bytes, parts: list[Any], environments: list[Any]) -> None:
        """Take up code that `finalize` kept in an earlier process."""
        self.bitcode, self.parts, self.environments = bitcode, parts, environments
        self._finalized = True

    def linked_bitcode(self) -> bytes:
        """Its optimised code, with all that it calls, for a caller that keeps a copy."""
        return bytes(self._get_module_for_linking().as_bitcode())

    def get_pointer_to_function(self, name: str) -> int:
        self._load()
        return int(super().get_pointer_to_function(name))

    def get_llvm_str(self) -> str:
        self._link()
        return str(self._final_module)

    def get_asm_str(self) -> str:
        self._link()
        return str(self._codegen._tm.emit_assembly(self._final_module.clone()))

    def _get_module_for_linking(self) -> Any:
        self._link()
        return super()._get_module_for_linking()

    def _link(self) -> None:
        self._ensure_finalized()
        if self._is_linked:
            return
        if not (optimised := self._read("optimised")):
            self._final_module = llvm.parse_bitcode(self.bitcode)
            for function in self._final_module.functions:
                if function.name in self.new_symbols:
                    function.name = self.new_symbols[function.name]
            for part in self.parts:
                module = llvm.parse_bitcode(part) if isinstance(part, bytes) else part._get_module_for_linking()
                self._final_module.link_in(module, preserve=True)
            self._optimize_final_module()
            self._write("optimised", optimised := self._final_module.as_bitcode())
        # Always read back, so that callers get exactly the same code whether or not it came from the cache.
        self._final_module, self._is_linked = llvm.parse_bitcode(optimised), True

    def _load(self) -> None:
        """Make its machine code callable in this process."""
        self._link()
        if self._is_loaded:
            return
        self._is_loaded = True
        super()._get_module_for_linking()  # before code generation changes the module
        environments = _environments([each.name for each in self._final_module.global_variables])
        if machine_code := self._read("object"):
            self._set_compiled_object(machine_code)
        self._finalize_final_module()
        if not machine_code:
            self._write("object", self._get_compiled_object())
        for each in environments:
            self._codegen.set_env(each.env_name, each)

    def _read(self, kind: str) -> bytes | None:
        return read_checked(self._folder / f"{self.key}.{kind}") if self.is_portable else None

    def _write(self, kind: str, content: bytes) -> None:
        if self.is_portable:
            write_checked(self._folder / f"{self.key}.{kind}", content)


def _linked_into(library: Any) -> Iterator[Any]:
    for each in dict.fromkeys(library._linking_libraries):
        yield each
        yield from _linked_into(each)


def _environments(names: list[str]) -> list[Any]:
    """The Python objects that compiled code needs beside it, among a module's global variables."""
    found = (lookup_environment(name) for name in names if name.startswith(ENVIRONMENT_PREFIX))
    return [each for each in found if each is not None and each.can_cache()]
