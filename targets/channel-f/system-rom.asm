; Stands in for the console's ROM in MAME. It only starts the cartridge.

        org     0
        jmp     $0802
