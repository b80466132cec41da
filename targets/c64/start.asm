; Start-up from BASIC's SYS or from a cartridge's vector. Nothing is called in Commodore's ROMs, and interrupts
; stay off. Only the NMI of the RESTORE key cannot be masked, so it is sent to an RTI.

        import main, ply_init, ply_stack_top
        export debounce

PORT_DIRECTION  equ $00
PORT            equ $01
NMI_HOOK        equ $0318
VIC_CONTROL     equ $D011
VIC_SPRITES     equ $D015
VIC_INTERRUPTS  equ $D01A
CIA1_INTERRUPTS equ $DC0D
SERIAL_PORT     equ $DD00
SERIAL_OUTPUTS  equ $DD02
CIA2_INTERRUPTS equ $DD0D

        if IS_CARTRIDGE
BANKS   equ $37
        org $8000
        dw start, ignore
        db $C3, $C2, $CD, "80"  ; CBM80
        else
BANKS   equ $36                 ; RAM in BASIC's place
        org $080D
        endif

start:  sei
        cld
        ldx #<(ply_stack_top-1)
        txs
        lda #<ignore
        sta NMI_HOOK
        lda #>ignore
        sta NMI_HOOK+1
        lda #BANKS
        sta PORT
        lda #$2F
        sta PORT_DIRECTION
        if IS_CARTRIDGE
        lda #$07                ; releases the serial bus, as the KERNAL has not yet
        sta SERIAL_PORT
        lda #$3F
        sta SERIAL_OUTPUTS
        endif
        lda #$7F
        sta CIA1_INTERRUPTS
        sta CIA2_INTERRUPTS
        lda #0
        sta VIC_INTERRUPTS
        sta VIC_SPRITES
        if STARTS_BLANK
        lda #$0B
        else
        lda #$1B
        endif
        sta VIC_CONTROL
        jsr ply_init
        if ply_main_may_return
        export ply_end
        jsr main
ply_end:
        jmp ply_end
        else
        jmp main
        endif

ignore: rti

; debounce(): a hundredth of a second.
        section debounce
debounce:
        ldy #8
        ldx #0
.wait:  dex
        bne .wait
        dey
        bne .wait
        rts
