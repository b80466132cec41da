; A CP/M program in plain assembly.

BDOS            equ 5
PRINT_STRING    equ 9

        org     100h
start:  ld      de,greeting
        ld      c,PRINT_STRING
        call    BDOS
        jp      0

greeting:
        db      "Hello from assembly.", 13, 10, "$"
