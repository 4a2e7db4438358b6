"""Three operations that kernels need and Numba lacks, written as LLVM instructions."""

from typing import Any

import numba
from numba.extending import intrinsic

_primitive: Any = intrinsic  # Numba supplies the first argument, which type checkers cannot know


@_primitive
def float_from_bits(_context: Any, _bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))

    return numba.float32(numba.int32), generate


@_primitive
def raveled(_context: Any, array: Any) -> Any:
    """`ravel` for a contiguous array. Numba's own calls a C function, which adds up on small problems."""
    if array.layout != "C":
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(array)(context, builder, arguments[0])
        view = context.make_array(signature.return_type)(context, builder)
        layout = {"shape": [source.nitems], "strides": [source.itemsize], "itemsize": source.itemsize}
        context.populate_array(view, data=source.data, meminfo=source.meminfo, **layout)
        context.nrt.incref(builder, array, arguments[0])
        return view._getvalue()

    return array.copy(ndim=1)(array), generate


@_primitive
def borrowed(_context: Any, value: Any) -> Any:
    """A named tuple whose arrays are no longer reference-counted. Use it only on a kernel's arguments from Python.

    Numba counts every array of a tuple, atomically, at every call. That adds up on small problems.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        [members] = arguments
        for position, kind in enumerate(value):
            if isinstance(kind, numba.types.Array):
                array = context.make_array(kind)(context, builder, builder.extract_value(members, position))
                array.meminfo = array.meminfo.type(None)
                members = builder.insert_value(members, array._getvalue(), position)
        return members

    return value(value), generate
