"""An Outlook message, as the smallest compound file that holds one."""

import struct

_FREE, _END, _TABLE = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD


def message(subject, sender, body):
    values = {tag: text.encode("utf-16-le") for tag, text in {0x37: subject, 0x42: sender, 0x1000: body}.items()}
    listed = b"".join(struct.pack("<HHIQ", 0x1F, tag, 6, len(value) + 2) for tag, value in values.items())
    streams = {f"__substg1.0_{tag:04X}001F": value for tag, value in values.items()}
    streams["__properties_version1.0"] = bytes(32) + listed
    # Sector 0 is the table of sectors, 1 and 2 the directory, 3 the table of small sectors, then a stream to each.
    entries, small = [_entry("Root Entry", 5, _FREE, 1, 4, 512 * len(streams))], []
    for n, (name, data) in enumerate(streams.items()):
        entries.append(_entry(name, 2, n + 2 if n + 1 < len(streams) else _FREE, _FREE, 8 * n, len(data)))
        used = -(-len(data) // 64)
        small += [*range(8 * n + 1, 8 * n + used), _END, *[_FREE] * (8 - used)]
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<10I", 0, 1, 1, 0, 4096, 3, 1, _END, 0, 0)
    parts = [header.ljust(512, b"\xff"), _table([_TABLE, 2, _END, _END, 5, 6, 7, _END])]
    parts += [b"".join(entries).ljust(1024, b"\0"), _table(small)]
    return b"".join((*parts, *(data.ljust(512, b"\0") for data in streams.values())))


def _entry(name, kind, right, child, start, size):
    written = f"{name}\0".encode("utf-16-le")
    return struct.pack("<64sHBB3I36xIQ", written, len(written), kind, 1, _FREE, right, child, start, size)


def _table(sectors):
    return struct.pack(f"<{len(sectors)}I", *sectors).ljust(512, b"\xff")
