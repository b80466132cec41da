; Start-up from BASIC's SYS, a boot sector or a cartridge. It leaves the CPU at 2 MHz with the 40-column screen
; blank, and calls nothing in Commodore's ROMs. All that runs while the second bank is in must lie below $4000, which
; both banks share.

        import main, ply_init, ply_stack_top
        export debounce, share_frames, fetch_entry, store_entry, wipe_table

PORT_DIRECTION  equ $00
PORT            equ $01
VIC_CONTROL     equ $D011
RASTER          equ $D012
VIC_SPRITES     equ $D015
VIC_EVENTS      equ $D019
VIC_INTERRUPTS  equ $D01A
EXTRA_ROWS      equ $D02F
SPEED           equ $D030
PRESETS         equ $D501
COMMON_RAM      equ $D506
CIA1_INTERRUPTS equ $DC0D
SERIAL_PORT     equ $DD00
SERIAL_OUTPUTS  equ $DD02
CIA2_INTERRUPTS equ $DD0D
CONFIGURATION   equ $FF00
USE_FIRST_BANK  equ $FF01
USE_SECOND_BANK equ $FF02
NMI_VECTOR      equ $FFFA
IRQ_VECTOR      equ $FFFE

FIRST_BANK      equ $3E         ; all RAM, and I/O
SECOND_BANK     equ $7E
DISPLAY_ON      equ $10
TOP_LINE        equ 47
BOTTOM_LINE     equ 251
TABLE           equ $4000
TABLE_END       equ $C000

pointer         equ $02
entry           equ $04         ; 8 bytes, for table.ply
next_control    equ $0C         ; for turbo.ply
next_line       equ $0D

        org $1C0D
start:  sei
        cld
        lda #FIRST_BANK
        sta CONFIGURATION
        sta PRESETS
        lda #SECOND_BANK
        sta PRESETS+1
        lda #$07
        sta COMMON_RAM
        ldx #<(ply_stack_top-1)
        txs
        sta USE_SECOND_BANK
        jsr set_vectors
        sta USE_FIRST_BANK
        jsr set_vectors
        lda #$37
        sta PORT
        lda #$2F
        sta PORT_DIRECTION
        lda #$07                ; releases the serial bus, which a cartridge finds asserted
        sta SERIAL_PORT
        lda #$3F
        sta SERIAL_OUTPUTS
        lda #$7F
        sta CIA1_INTERRUPTS
        sta CIA2_INTERRUPTS
        lda CIA1_INTERRUPTS
        lda #$FF
        sta EXTRA_ROWS
        lda #0
        sta VIC_INTERRUPTS
        sta VIC_SPRITES
        lda #$0B
        sta VIC_CONTROL
.frame: bit VIC_CONTROL         ; a picture that has begun goes on to its end
        bpl .frame
        lda #1
        sta SPEED
        jsr wipe_table
        jsr ply_init
        if ply_main_may_return
        export ply_end
        jsr main
ply_end:
        jmp ply_end
        else
        jmp main
        endif

set_vectors:
        lda #<ignore
        sta NMI_VECTOR
        lda #>ignore
        sta NMI_VECTOR+1
        lda #<raster
        sta IRQ_VECTOR
        lda #>raster
        sta IRQ_VECTOR+1
        rts

; share_frames(): from now on the CPU has 2 MHz in the border, and in every frame that `next_control` blanks.
share_frames:
        lda #BOTTOM_LINE
        sta next_line
        sta RASTER
        lda #1
        sta VIC_EVENTS
        sta VIC_INTERRUPTS
        cli
        rts

raster: pha
        lda next_line
        eor #TOP_LINE^BOTTOM_LINE
        sta next_line
        sta RASTER
        bpl .fast               ; the top is next, so this is the bottom
        lda next_control
        sta VIC_CONTROL
        and #DISPLAY_ON
        beq .fast
        lda #0
        beq .speed
.fast:  lda #1
.speed: sta SPEED
        lda #1
        sta VIC_EVENTS
        pla
ignore: rti

; fetch_entry(slot: u16) and store_entry(slot: u16) copy eight bytes between `entry` and the second bank.
fetch_entry:
        jsr open_entry
.byte:  lda (pointer),y
        sta entry,y
        dey
        bpl .byte
        sta USE_FIRST_BANK
        rts

store_entry:
        jsr open_entry
.byte:  lda entry,y
        sta (pointer),y
        dey
        bpl .byte
        sta USE_FIRST_BANK
        rts

; Bits 3 to 14 of the slot are the entry's place in the table.
open_entry:
        and #$F8
        sta pointer
        txa
        and #$7F
        clc
        adc #>TABLE
        sta pointer+1
        ldy #7
        sta USE_SECOND_BANK
        rts

; wipe_table(): clears the last byte of every entry.
wipe_table:
        lda #0
        sta pointer
        ldx #>TABLE
        sta USE_SECOND_BANK
.page:  stx pointer+1
        ldy #7
.entry: lda #0
        sta (pointer),y
        tya
        clc
        adc #8
        tay
        bcc .entry
        inx
        cpx #>TABLE_END
        bne .page
        sta USE_FIRST_BANK
        rts

; debounce(): a hundredth of a second, at either speed.
        section debounce
debounce:
        ldx #156
.line:  lda RASTER
.wait:  cmp RASTER
        beq .wait
        dex
        bne .line
        rts
