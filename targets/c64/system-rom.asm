; Stands in for the KERNAL in MAME. It starts a cartridge, or waits for MAME's quickload to bring a program and
; jumps to the address in its SYS line.

CARTRIDGE       equ $8000
NMI_HOOK        equ $0318
SYS_TOKEN       equ $0805
address         equ $02

        org $E000
reset:  sei
        cld
        ldx #4
.mark:  lda CARTRIDGE+4,x
        cmp cbm80,x
        bne program
        dex
        bpl .mark
        jmp (CARTRIDGE)

program:
        lda SYS_TOKEN
        cmp #$9E
        bne program
        ldx #0
        stx address
        stx address+1
.digit: lda SYS_TOKEN+1,x
        bne .more
        jmp (address)
.more:  and #$0F                ; the digit, plus ten times the address so far
        sta address+2
        lda #0
        ldy #10
.add:   pha
        clc
        lda address+2
        adc address
        sta address+2
        pla
        adc address+1
        dey
        bne .add
        sta address+1
        lda address+2
        sta address
        inx
        bne .digit

nmi:    jmp (NMI_HOOK)

cbm80:  db $C3, $C2, $CD, "80"

        org $FFFA
        dw nmi, reset, reset
