; Shows noise in every mode of the 40-column chip, a band each, under sprites of every kind.

        org $1C0D
        sei
        lda #$3E
        sta $FF00
        lda #$2F
        sta 0
        lda #$37
        sta 1
        lda #$3F
        sta $DD02
        lda #$06                ; the 16 KB from $4000
        sta $DD00
        lda #$18
        sta $D018

        ldy #0
        sty 2
        lda #$40
        sta 3
        lda #1
.fill:  jsr random
        sta (2),y
        sta $D800,y
        sta $D900,y
        sta $DA00,y
        sta $DB00,y
        iny
        bne .fill
        inc 3
        adc 3
        bit 3
        bpl .fill

        ldx #$2E
.set:   lda registers,x
        sta $D000,x
        dex
        bpl .set

; Each change comes in the border, at the end of a line.
frame:  ldx #0
.band:  lda lines,x
.wait:  cmp $D012
        bne .wait
        ldy #8
.late:  dey
        bne .late
        lda controls,x
        ldy controls_2,x
        nop
        sta $D011
        sty $D016
        inx
        cpx #8
        bne .band
.top:   bit $D011
        bpl .top
.down:  bit $D011
        bmi .down
        jmp frame

random: sta 4
        asl
        asl
        sec
        adc 4
        rts

lines:  db 30, 104, 128, 160, 184, 208, 224, 240
controls:
        db $1B, $1B, $3B, $3B, $5B, $5B, $1B, $1B
controls_2:
        db $08, $18, $08, $18, $08, $18, $0B, $02

registers:
        db 40, 56, 52, 60, 100, 56, 150, 56, 200, 58, 10, 56, 60, 132, 80, 136
        db $60, $1B, 0, 0, 0, $FF, $08, $08, $18, 0, 0, $52, $94, $24, 0, 0
        db 0, 6, 2, 5, 7, 8, 13, 1, 3, 4, 9, 10, 12, 14, 15
