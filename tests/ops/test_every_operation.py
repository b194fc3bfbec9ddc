"""Takes every operation of the library through its golden function."""

import pytest
import torch
from every_attention_operation import ATTENTION, ROUNDED, attention_call
from every_operation import (
    CASES,
    COLLECTIVES,
    IN_PLACE,
    LENGTHS,
    LIBRARY,
    PLACEMENTS,
    SENDS,
    call_of,
    tolerance_of,
)

import tilewright
import ttnn
from operands import Maker, assert_matches, check, golden_of

# Some of these calls are more than ttnn takes.
pytestmark = pytest.mark.usefixtures("older_metalium")


def tensors_of(result):
    return result if isinstance(result, list) else [result]


def test_the_table_has_every_operation():
    attention = [name.rpartition(".")[2] for name in ATTENTION if "experimental" not in name]
    assert sorted(LIBRARY) == sorted(
        [*CASES, *IN_PLACE, *PLACEMENTS, *COLLECTIVES, *SENDS, *attention]
    )


@pytest.mark.parametrize("name", CASES)
def test_one_compile_and_two_right_answers(device, name):
    make = Maker(device)
    for length in LENGTHS:
        for again in (False, True):
            arguments, keywords = call_of(name, make, length)
            device.set_program_cache_misses_allowed(not again)
            with tilewright.profile() as profile:
                make.kept.append(check(LIBRARY[name], *arguments, **keywords, **tolerance_of(name)))
            device.set_program_cache_misses_allowed(True)
            assert {row.operation for row in profile.rows} <= {
                LIBRARY[name].python_fully_qualified_name
            }
            assert not again or all(row.cache_hit for row in profile.rows)


@pytest.mark.parametrize("name", CASES)
def test_shared_keywords(device, name):
    operation, make = LIBRARY[name], Maker(device)
    arguments, keywords = call_of(name, make, 33)
    keywords |= tolerance_of(name)
    plain = check(operation, *arguments, **keywords, queue_id=1)

    placed = check(operation, *arguments, **keywords, memory_config=ttnn.L1_MEMORY_CONFIG)
    assert all(each.memory_config() == ttnn.L1_MEMORY_CONFIG for each in tensors_of(placed))

    # These are the chip's own errors, which only float32 shows; see docs/reference/functions.md.
    atol = {"erf": 0.0034, "erfc": 1.1e-4, "softplus": 0.0018}.get(name, 2e-5)
    wide = check(operation, *arguments, **{"atol": atol} | keywords | {"dtype": ttnn.float32})
    assert all(each.dtype == ttnn.float32 for each in tensors_of(wide))

    target = ttnn.full_like(tensors_of(plain)[0], 77)
    if not isinstance(plain, ttnn.Tensor):
        with pytest.raises(ValueError, match="'output_tensor' must be None"):
            operation(*arguments, **keywords, output_tensor=target)
    else:
        assert check(operation, *arguments, **keywords, output_tensor=target) is target


@pytest.mark.parametrize("name", CASES)
def test_in_place(device, name):
    """Where no input is like the result, that is refused, and the input is left as it was."""
    operation, make = LIBRARY[name], Maker(device)
    for length in (1, 33):
        arguments, keywords = call_of(name, make, length)
        first = tensors_of(arguments[0])[0] if arguments else None
        if not isinstance(first, ttnn.Tensor):
            first = operation(*arguments, **keywords) * 0
        keywords.pop("dtype", None)
        like = operation(*arguments, **keywords, dtype=first.dtype)
        if isinstance(like, ttnn.Tensor) and (like.shape, like.layout) == (
            first.shape,
            first.layout,
        ):
            expected = golden_of(operation, *arguments, **keywords, dtype=first.dtype)
            assert operation(*arguments, **keywords, output_tensor=first) is first
            assert_matches(first, expected, **tolerance_of(name))
        else:
            before = ttnn.to_torch(first)
            with pytest.raises(ValueError, match=f"{name}: 'output_tensor' must be"):
                operation(*arguments, **keywords, output_tensor=first)
            assert torch.equal(ttnn.to_torch(first), before)


@pytest.mark.parametrize("name", IN_PLACE)
def test_the_first_argument_is_overwritten(device, name):
    operation, make = LIBRARY[name], Maker(device)
    for length in (1, 70):
        arguments, keywords = call_of(name, make, length)
        assert check(operation, *arguments, **keywords, **tolerance_of(name)) is arguments[0]
    with pytest.raises(ValueError, match="'output_tensor' must be None"):
        operation(*arguments, **keywords, output_tensor=arguments[0])


@pytest.mark.parametrize("name", ATTENTION)
def test_attention_and_its_surroundings(device, name):
    """The rough exponential moves a weight by up to 3%, and values lie up to 5 apart."""
    make, atol = Maker(device, layout=ttnn.TILE_LAYOUT), 0.15 if name in ROUNDED else 0
    for again in (False, True):
        operation, arguments, keywords = attention_call(name, make, 33)
        device.set_program_cache_misses_allowed(not again)
        make.kept.append(check(operation, *arguments, **keywords, atol=atol))
        device.set_program_cache_misses_allowed(True)
    if "cache" in name and "fused" not in name:
        assert operation(*arguments, **keywords) is arguments[0]
        return
    keywords["memory_config"] = ttnn.L1_MEMORY_CONFIG
    for each in tensors_of(check(operation, *arguments, **keywords, atol=atol)):
        assert each.memory_config().buffer_type == ttnn.BufferType.L1


@pytest.mark.parametrize("name", COLLECTIVES)
def test_collectives(name):
    """Their golden functions take all shards, with the mesh's rows and columns as first axes."""
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 3))
    operation, arguments = LIBRARY[name], COLLECTIVES[name]
    torch.manual_seed(0)
    kept = []

    def run(length, in_place=False, **keywords):
        values = torch.randint(-40, 40, (3, 69, length)).bfloat16()
        x = ttnn.from_torch(
            values,
            layout=ttnn.TILE_LAYOUT,
            device=mesh,
            mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0),
        )
        keywords |= {"output_tensor": x} if in_place else {}
        golden = ttnn.get_golden_function(operation)
        expected = golden(values[None, :, None], *arguments, dtype=keywords.get("dtype"))
        result = operation(x, *arguments, **keywords)
        assert_matches(ttnn.get_device_tensors(result), list(expected[0]))
        kept.extend([x, result])
        return result

    for length in LENGTHS:
        for again in (False, True):
            mesh.set_program_cache_misses_allowed(not again)
            run(length)
    mesh.set_program_cache_misses_allowed(True)
    target = run(33, queue_id=1)
    assert run(33, output_tensor=target) is target
    assert run(33, dtype=ttnn.float32).dtype == ttnn.float32
    assert run(33, memory_config=ttnn.L1_MEMORY_CONFIG).memory_config() == ttnn.L1_MEMORY_CONFIG
    if name in ("all_reduce", "broadcast"):
        assert run(33, in_place=True) is kept[-2]
    else:
        with pytest.raises(ValueError, match="'output_tensor' must be of shape"):
            run(33, in_place=True)
