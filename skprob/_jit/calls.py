"""How compiled code calls a helper, which it takes in, and a function that is compiled apart."""

import ctypes
import inspect
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils, compiler, registry
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing import templates
from numba.extending import lower_builtin

from skprob._jit import Compiled
from skprob._jit.pipeline import Draft, Pipeline

_TARGET = registry.cpu_target


def register_helper(function: Callable[..., Any], options: dict[str, Any]) -> None:
    """Like Numba's `register_jitable`, which would make machine code at each level of calls."""
    parameters = inspect.signature(function)

    drafts = dict[Any, Any]()

    @global_compiler_lock
    def drafted(arguments: tuple[Any, ...]) -> Any:
        flags = _TARGET.options.parse_as_flags(compiler.Flags(), options | {"nopython": True})
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        # Unless it is `in_place`, it counts references just if its caller does.
        if (key := (arguments, flags.nrt)) not in drafts:
            typing, target = _TARGET.typing_context, _TARGET.target_context
            draft = Draft(target.codegen(), function.__name__)
            pipeline = Pipeline(typing, target, draft, arguments, None, flags, {})
            drafts[key] = pipeline.compile_extra(function)
        return drafts[key]

    def generic(_: Any, args: Any, keywords: Any) -> Any:
        arguments = templates.fold_arguments(
            parameters, args, keywords,
            normal_handler=lambda at, name, given: types.unliteral(given),
            default_handler=lambda at, name, default: types.Omitted(default),
            stararg_handler=lambda at, name, rest: types.StarArgTuple(rest),
        )  # fmt: skip
        return drafted(arguments).signature.replace(pysig=parameters)

    _declare(function, templates.AbstractTemplate, generic=generic)

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        helper = drafted(signature.args)
        context.add_linking_libs([helper.library])
        return context.call_internal(builder, helper.fndesc, signature, args)


def register_caller(run: Callable[..., None], signature: Any) -> None:
    """Compile `run(address, *args)` to a call of the function there, which has this signature."""
    own = types.void(types.intp, *signature.args)
    _declare(run, templates.ConcreteTemplate, cases=[own])

    @lower_builtin(run, *own.args)
    def call(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _call_at(context, builder, args[0], signature, args[1:])


class Part(Compiled):
    """A function that others call without taking it in. It is compiled only if it is linked."""

    def __init__(self, function: Callable[..., Any], signature: Any, **options: bool) -> None:
        super().__init__(function, signature, **options)
        # Callers read the address from a symbol, so their cached code holds in any process.
        self._slot = ctypes.c_ssize_t()
        self._symbol = f"{function.__module__}.{function.__name__}"
        binding.add_symbol(self._symbol, ctypes.addressof(self._slot))
        _declare(self, templates.ConcreteTemplate, cases=[signature])
        lower_builtin(self, *signature.args)(self._call)

    def __call__(self, *args: Any) -> Any:
        if self._options.get("wrapped", True) or config.DISABLE_JIT:
            return super().__call__(*args)
        raise TypeError(f"Only compiled code can call {self._symbol}.")

    def link(self) -> None:
        """Make it ready for compiled code to call."""
        if not config.DISABLE_JIT:
            self._slot.value = self.address

    def _call(self, context: Any, builder: Any, signature: Any, args: Any) -> Any:
        module, name = builder.module, self._symbol
        slot = module.globals.get(name) or ir.GlobalVariable(module, cgutils.intp_t, name)
        address = builder.load(slot)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, address)):
            context.call_conv.return_user_exc(builder, RuntimeError, (f"{name} is not linked.",))
        return _call_at(context, builder, address, signature, args)


def part(*arguments: Any, **options: bool) -> Callable[[Callable[..., None]], Part]:
    """Decorate a `Part` that takes these types. With `wrapped=False`, Python cannot call it."""
    return lambda function: Part(function, types.void(*arguments), **options)


def _call_at(context: Any, builder: Any, address: Any, signature: Any, args: Any) -> Any:
    convention, form = context.call_conv, (types.void, signature.args)
    function = builder.inttoptr(address, convention.get_function_type(*form).as_pointer())
    status, _ = convention.call_function(builder, function, *form, args)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return context.get_dummy_value()


def _declare(function: Callable[..., Any], base: type, **members: Any) -> None:
    template = type(base.__name__, (base,), {"key": function, **members})
    templates.infer_global(function, types.Function(template))
