"""Every operator and argument of DALI's fn exists here, but for video, audio and callbacks."""

import functools
import inspect
import re

import godali

LEFT_OUT = re.compile(
    "video|optical_flow"
    "|audio|nemo_asr|spectr|mel_filter_bank|mfcc|to_decibels|nonsilent_region|preemphasis_filter"
    "|python_function"
    # What DALI's own expressions and subscripts are made of.
    "|hidden|arithmetic_generic_op|subscript"
)


def takes_keyword(function, schema_name, argument):
    """Calls a function that hands its keywords on, with the least that it needs."""
    arguments, inputs = {argument: {"shard_id": 0, "preserve": True}.get(argument, 1)}, []
    if "TFRecord" in schema_name:
        feature = godali.tfrecord.VarLenFeature(godali.tfrecord.int64, 0)
        arguments |= {"path": "records", "features": {"label": feature}}
    elif schema_name == "SSDRandomCrop":
        inputs = [godali.fn.zeros() for _ in range(3)]
    try:
        with godali.Pipeline(1, 1, None):
            function(*inputs, **arguments)
    except (TypeError, godali.ArgumentError):
        return False
    return True


def dali_operators(module, prefix=""):
    for name, member in vars(module).items():
        if name.startswith("_") or LEFT_OUT.search(name):
            continue
        if inspect.ismodule(member) and member.__name__.startswith(f"{module.__name__}."):
            yield from dali_operators(member, f"{prefix}{name}.")
        elif hasattr(member, "_schema_name"):
            yield prefix + name, member._schema_name


def test_all_operators_and_arguments_exist(dali):
    operators, missing = dict(dali_operators(dali.fn)), []
    assert len(operators) > 130
    for name, schema_name in operators.items():
        function = functools.reduce(
            lambda on, part: getattr(on, part, None), name.split("."), godali.fn
        )
        if function is None:
            missing.append(name)
            continue
        schema = dali.backend.GetSchema(schema_name)
        parameters = inspect.signature(function).parameters
        for argument in schema.GetArgumentNames():
            if argument not in parameters:
                if not takes_keyword(function, schema_name, argument):
                    missing.append(f"{name}({argument})")
            elif schema.IsTensorArgument(argument) and "PerSample" not in str(parameters[argument]):
                missing.append(f"{name}({argument} for each sample)")
    assert not missing
