"""Boots CP/M under cpm80 with an IBM 3740 image, types lines, and prints what the console showed.

Usage: run_cpm.py IMAGE z80|8080 LINE...
"""

import sys
from pathlib import Path

import cpm80

SKEW = [(6 * record + record // 13) % 26 for record in range(26)]


def main(path: str, cpu: str, *lines: str) -> None:
    disk = Path(path)
    layout = cpm80.DiskFormat(
        sectors_per_track=26, num_reserved_tracks=2, block_size=1024, num_blocks=243, num_dir_entries=64
    )
    # cpm80 has no skewed format of its own.
    vars(layout).update(translate_sector=SKEW.__getitem__, disk_size=disk.stat().st_size)
    image = cpm80.DiskImage(layout, data=disk.read_bytes(), store_format=False)
    screen = cpm80.StringDisplay()
    machine = cpm80.Z80CPMMachine if cpu == "z80" else cpm80.I8080CPMMachine
    keyboard = cpm80.StringKeyboard(*lines)
    machine(drives=[cpm80.DiskDrive(image)], console_writer=screen, console_reader=keyboard).run()
    disk.write_bytes(image.data)
    print(screen.string)


main(*sys.argv[1:])
