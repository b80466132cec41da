; Stands in for Tandy's ROM in MAME. It waits for a SYSTEM tape at 500 baud, and boots a disk as soon as there
; is a controller. MAME's quickload needs nothing more than that it waits.

DRIVE_SELECT    equ 37E1h
DISK_COMMAND    equ 37ECh
DISK_SECTOR     equ 37EEh
DISK_DATA       equ 37EFh
BOOT_SECTOR     equ 4200h
CASSETTE        equ 0FFh
MOTOR_ON        equ 4

        org 0
        di
        ld sp,BOOT_SECTOR
        jr tape

disk:   ld hl,DISK_COMMAND
        ld a,1
        ld (DRIVE_SELECT),a
        call pause
        bit 7,(hl)              ; not ready
        jr nz,disk
        ld (hl),03h             ; to track 0
        call pause
.seek:  bit 0,(hl)
        jr nz,.seek
        xor a
        ld (DISK_SECTOR),a
        ld de,BOOT_SECTOR
        ld (hl),88h             ; read
        call pause
.byte:  bit 1,(hl)
        jr z,.byte
        ld a,(DISK_DATA)
        ld (de),a
        inc e
        jr nz,.byte
        jp BOOT_SECTOR

tape:   ld e,0
.sync:  call tape_bit
        ld a,e
        cp 0A5h
        jr nz,.sync
        ld d,7                  ; the mark of a SYSTEM tape, and the name
.name:  call tape_byte
        dec d
        jr nz,.name
.block: call tape_byte
        cp 3Ch
        jr nz,.end
        call tape_byte
        ld d,a
        call tape_word
        add a,l
        ld c,a                  ; the checksum
.data:  call tape_byte
        ld (hl),a
        inc hl
        add a,c
        ld c,a
        dec d
        jr nz,.data
        call tape_byte
        cp c
        jr z,.block
        jr tape
.end:   cp 78h
        jr nz,tape
        call tape_word
        jp (hl)

; Reads HL, and leaves H in A.
tape_word:
        call tape_byte
        ld l,a
        call tape_byte
        ld h,a
        ret

tape_byte:
        ld e,1                  ; reaches the carry after eight bits
.more:  call tape_bit
        jr nc,.more
        ld a,e
        ret

; Shifts a bit into E. A clock pulse begins it, and a second pulse a millisecond later makes it a 1.
tape_bit:
        ld b,1
        call listen
.clock: ld a,(DISK_COMMAND)     ; FFh without a controller
        inc a
        jp nz,disk
        in a,(CASSETTE)
        rla
        jr nc,.clock
        ld b,70
        call listen
        ld b,120
        call delay
        in a,(CASSETTE)
        rla
        rl e
        ret

; After a delay, forgets the last pulse.
listen: call delay
        ld a,MOTOR_ON
        out (CASSETTE),a
        ret

pause:  ld b,16
delay:  djnz delay
        ret
