; CP/M enters a program at 0100h. It promises only an 8080, so the first checks use nothing else.

        import main, ply_init, ply_stack_top
        export bdos, refresh_counter, warm_boot

BOOT_ADDRESS    equ 1
BDOS_ENTRY      equ 5
BDOS_ADDRESS    equ 6           ; also the end of the program's memory
PRINT_STRING    equ 9
FIRST_DISK_CALL equ 13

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
        db "This program needs more memory."
new_line:
        db 13,10,"$"

; bdos(argument: u16, function: u8) -> u8. Some BIOSes change the index registers.
        section bdos
bdos:   push ix
        push iy
        ld c,e
        ex de,hl
        ld a,c
        cp FIRST_DISK_CALL
        jr nc,.disk
        call BDOS_ENTRY
.done:  ld l,a
        pop iy
        pop ix
        ret

; After a "Bdos Err", such as on a write-protected disk, the BDOS jumps to 0. For the length of a disk call that
; leads back here, so the call fails and the game is kept.
.disk:  ld hl,(BOOT_ADDRESS)
        push hl
        ld (.abort+1),sp
        ld hl,.abort
        ld (BOOT_ADDRESS),hl
        call BDOS_ENTRY
.back:  pop hl
        ld (BOOT_ADDRESS),hl
        jr .done
.abort: ld sp,0
        ld de,new_line
        ld c,PRINT_STRING
        call BDOS_ENTRY
        ld a,0FFh
        jr .back

; refresh_counter() -> u8. It counts instructions, those spent waiting for a key too.
        section refresh_counter
refresh_counter:
        ld a,r
        ld l,a
        ret
