; A C64 program in plain assembly: coloured bars from a raster interrupt, a sprite that moves, a line of text and a note.

IRQ_HOOK        equ $0314
SPRITE_SHAPE    equ $0340
SCREEN          equ $0400
SPRITE_POINTER  equ $07F8
SPRITE_X        equ $D000
SPRITE_Y        equ $D001
CONTROL         equ $D011
RASTER          equ $D012
SPRITES         equ $D015
EVENTS          equ $D019
INTERRUPTS      equ $D01A
BORDER          equ $D020
SPRITE_COLOUR   equ $D027
SID             equ $D400
CIA_INTERRUPTS  equ $DC0D
IRQ_RETURN      equ $EA81

BARS            equ 8
bar             equ $02

        org $080D
start:  sei
        lda #$7F
        sta CIA_INTERRUPTS
        lda #<interrupt
        sta IRQ_HOOK
        lda #>interrupt
        sta IRQ_HOOK+1
        lda #0
        sta bar
        lda lines
        sta RASTER
        lda #$1B
        sta CONTROL
        lda #1
        sta INTERRUPTS
        sta SPRITES
        sta SPRITE_COLOUR
        lda #SPRITE_SHAPE/64
        sta SPRITE_POINTER
        lda #140
        sta SPRITE_Y

        ldx #62
        lda #$FF
.shape: sta SPRITE_SHAPE,x
        dex
        bpl .shape

        ldx #10
.text:  lda greeting,x
        and #$3F                ; from ASCII to a screen code
        sta SCREEN+54,x
        dex
        bpl .text

        ldx #6
.note:  lda note,x
        sta SID,x
        dex
        bpl .note
        lda #15
        sta SID+24
        cli
        jmp *

interrupt:
        ldx bar
        lda colours,x
        sta BORDER
        inx
        cpx #BARS
        bne .next
        ldx #0
        inc SPRITE_X
.next:  stx bar
        lda lines,x
        sta RASTER
        lda #1
        sta EVENTS
        jmp IRQ_RETURN

lines:  db 60, 86, 112, 138, 164, 190, 216, 242
colours:
        db 2, 8, 7, 5, 3, 14, 4, 0
greeting:
        db "RASTER BARS"
; 440 Hz, a triangle, and a slow decay.
note:   db $45, $1D, 0, 0, $11, $0B, 0
