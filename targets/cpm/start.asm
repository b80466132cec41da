; CP/M enters a program at 0100h. It promises only an 8080, so the first checks use nothing else.

        import main, ply_init, ply_stack_top
        export bdos, refresh_counter, warm_boot

BDOS_ENTRY      equ 5
BDOS_ADDRESS    equ 6           ; also the end of the program's memory
PRINT_STRING    equ 9

        org 100h
start:  ld de,needs_z80
        sub a                   ; even parity on an 8080, no overflow on a Z80
        jp pe,refuse
        ld de,needs_memory
        ld a,(BDOS_ADDRESS+1)
        cp high MEMORY_END
        jp c,refuse
        ld sp,ply_stack_top
        call ply_init
        call main
warm_boot:
        jp 0

refuse: ld c,PRINT_STRING
        jp BDOS_ENTRY           ; which returns to the command processor

needs_z80:
        db "This program needs a Z80.",13,10,"$"
needs_memory:
        db "This program needs more memory.",13,10,"$"

; bdos(argument: u16, function: u8) -> u8. Some BIOSes change the index registers.
        section bdos
bdos:   push ix
        push iy
        ld c,e
        ex de,hl
        call BDOS_ENTRY
        ld l,a
        pop iy
        pop ix
        ret

; refresh_counter() -> u8. It counts instructions, those spent waiting for a key too.
        section refresh_counter
refresh_counter:
        ld a,r
        ld l,a
        ret
