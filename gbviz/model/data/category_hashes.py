"""The 32-bit hash by which CatBoost knows a category: the low half of CityHash64, version 1.0.

With it, a model that has lost the names of its categories still tells each of them apart.
"""

import struct

_ALL = 2**64 - 1
_K0, _K1 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273
_K2, _K3 = 0x9AE16A3B2F90404F, 0xC949D7C7509E6557
_MIXER = 0x9DDFEA08EB382D69


def category_hash(name: str) -> int:
    text = name.encode(errors="replace")
    size = len(text)
    method = _short if size <= 16 else _medium if size <= 32 else _long if size <= 64 else _longest
    return method(text) % 2**32


def stand_in_name(hashed: int) -> str:
    """What a category is called while only its hash is known."""
    return f"#{hashed:08x}"


def _word(text: bytes, start: int) -> int:
    """Eight bytes as a number. A negative start counts from the end."""
    return struct.unpack_from("<Q", text, start)[0]


def _turned(number: int, bits: int) -> int:
    number &= _ALL
    return (number >> bits | number << 64 - bits) & _ALL


def _folded(number: int) -> int:
    number &= _ALL
    return number ^ number >> 47


def _mixed(first: int, second: int) -> int:
    return _folded((second ^ _folded((first ^ second) * _MIXER)) * _MIXER) * _MIXER & _ALL


def _short(text: bytes) -> int:
    size = len(text)
    if size > 8:
        last = _word(text, -8)
        return _mixed(_word(text, 0), _turned(last + size, size)) ^ last
    if size >= 4:
        first, last = (int.from_bytes(part, "little") for part in (text[:4], text[-4:]))
        return _mixed(size + (first << 3), last)
    if size:
        front, back = text[0] + (text[size // 2] << 8), size + (text[-1] << 2)
        return _folded(front * _K2 ^ back * _K3) * _K2
    return _K2


def _medium(text: bytes) -> int:
    a, b, c = _word(text, 0) * _K1, _word(text, 8), _word(text, -8) * _K2
    first = _turned(a - b, 43) + _turned(c, 30) + _word(text, -16) * _K0
    return _mixed(first, a + _turned(b ^ _K3, 20) - c + len(text))


def _long(text: bytes) -> int:
    def half(a: int, z: int, start: int, last: int) -> tuple[int, int]:
        b, c = _turned(a + z, 52), _turned(a, 37)
        a += _word(text, start)
        c += _turned(a, 7)
        a += _word(text, last)
        return a + z, b + _turned(a, 31) + c

    front = half(_word(text, 0) + (len(text) + _word(text, -16)) * _K0, _word(text, 24), 8, 16)
    back = half(_word(text, 16) + _word(text, -32), _word(text, -8), -24, -16)
    both = _folded((front[0] + back[1]) * _K2 + (back[0] + front[1]) * _K0)
    return _folded(both * _K0 + front[1]) * _K2


def _longest(text: bytes) -> int:
    def block(start: int, a: int, b: int) -> tuple[int, int]:
        first, second, third, last = struct.unpack_from("<4Q", text, start)
        a += first
        total = a + second + third
        return (total + last) & _ALL, (_turned(b + a + last, 21) + _turned(total, 44) + a) & _ALL

    size = len(text)
    y, z = _word(text, -16) ^ _K1, _word(text, -56) ^ _K0
    v, w = block(-64, size, y), block(-32, size * _K1, _K0)
    z += _folded(v[1]) * _K1
    x, y = _turned(z + _word(text, 0), 39) * _K1, _turned(y, 33) * _K1
    for start in range(0, (size - 1) // 64 * 64, 64):
        x = _turned(x + y + v[0] + _word(text, start + 16), 37) * _K1 ^ w[1]
        y = _turned(y + v[1] + _word(text, start + 48), 42) * _K1 ^ v[0]
        z = _turned(z ^ w[0], 33)
        v, w = block(start, v[1] * _K1, x + w[0]), block(start + 32, z + w[1], y)
        x, z = z, x
    return _mixed(_mixed(v[0], w[0]) + _folded(y) * _K1 + z, _mixed(v[1], w[1]) + x)
