; Start-up, and the two loops that count cycles. Interrupts go through the ROM, so they stay off.

        import main, ply_init, ply_stack_top
        export debounce, beep

CASSETTE        equ 0FFh
MODEL_3_MODE    equ 0ECh

        org 5200h
start:  di
        ld sp,ply_stack_top
        xor a
        out (CASSETTE),a        ; motor off and 64 columns, on a Model I
        ld a,28h
        out (MODEL_3_MODE),a    ; and on a Model III, with the video waits that its ROM chooses
        call ply_init
        if ply_main_may_return
        export ply_end
        call main
ply_end:
        jr ply_end
        else
        jp main
        endif

; debounce(): a hundredth of a second.
        section debounce
debounce:
        ld hl,CLOCK/100/26
.wait:  dec hl
        ld a,h
        or l
        jr nz,.wait
        ret

; beep(half_period: u8, waves: u8) on the cassette output. The half period is in steps of 13 T-states.
        section beep
beep:   ld a,1
        ld b,l
        out (CASSETTE),a
.high:  djnz .high
        inc a
        ld b,l
        out (CASSETTE),a
.low:   djnz .low
        dec h
        jr nz,beep
        xor a
        out (CASSETTE),a
        ret
