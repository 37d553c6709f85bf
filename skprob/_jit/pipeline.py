"""Numba's way from bytecode to machine code, less the work that skprob's code has no use for."""

from typing import Any

from numba.core import codegen, compiler, typed_passes, untyped_passes

# These only rewrite comprehensions, closures and arithmetic on whole arrays.
_FOR_NEW_ARRAYS = untyped_passes.InlineClosureLikes, typed_passes.NopythonRewrites


class _Whole(codegen.JITCodeLibrary):
    """Code that is optimised only once it has taken in its helpers."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class Draft(_Whole):
    """A helper's code, which is only ever copied into its callers, and is optimised there."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class Pipeline(compiler.Compiler):
    """Takes short cuts for a function that makes no array."""

    def define_pipelines(self) -> list[Any]:
        state, (pipeline,) = self.state, super().define_pipelines()
        if not state.flags.nrt:
            pipeline.passes = [each for each in pipeline.passes if each[0] not in _FOR_NEW_ARRAYS]
            pipeline.finalize()
            if state.library is None:
                state.library = _Whole(state.targetctx.codegen(), state.func_id.func_qualname)
                state.library.enable_object_caching()
        return [pipeline]
