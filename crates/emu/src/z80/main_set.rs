//! The unprefixed instructions, and their forms with IX and IY.

use super::{Bus, CARRY, Index, Last, PARITY, SIGN, Z80, ZERO};

/// The register code that means `(HL)`.
pub(super) const MEMORY: u8 = 6;

/// Whether an index prefix before this opcode is in Zilog's manual.
fn takes_index(opcode: u8) -> bool {
    let (y, z) = (opcode >> 3 & 7, opcode & 7);
    match opcode {
        0x40..=0x7F => (y == MEMORY) != (z == MEMORY),
        0x80..=0xBF => z == MEMORY,
        0x09 | 0x19 | 0x29 | 0x39 | 0x21..=0x23 | 0x2A | 0x2B | 0x34..=0x36 => true,
        0xCB | 0xE1 | 0xE3 | 0xE5 | 0xE9 | 0xF9 => true,
        _ => false,
    }
}

impl Z80 {
    #[inline(never)]
    pub(super) fn execute_indexed(&mut self, index: Index, q: u8, bus: &mut impl Bus) {
        self.cycles += 4;
        let opcode = bus.read(self.pc, self.cycles);
        if !takes_index(opcode) {
            bus.undocumented();
        }
        // A prefix before another prefix does nothing.
        if matches!(opcode, 0xDD | 0xED | 0xFD) {
            return;
        }
        self.pc = self.pc.wrapping_add(1);
        self.refresh();
        if opcode == 0xCB {
            self.execute_indexed_bits(index, bus);
        } else {
            let cycles = self.execute_main(opcode, index, q, bus);
            self.cycles += cycles;
        }
    }

    /// Returns the T-states, less those of a prefix and a displacement.
    #[inline(always)]
    pub(super) fn execute_main(&mut self, opcode: u8, index: Index, q: u8, bus: &mut impl Bus) -> u64 {
        let (y, z) = (opcode >> 3 & 7, opcode & 7);
        match opcode >> 6 {
            0 => self.execute_first_quarter(y, z, index, q, bus),
            1 => self.execute_load(y, z, index, bus),
            2 if z == MEMORY => {
                let address = self.operand_address(index, bus);
                self.accumulate(y, bus.read(address, self.cycles));
                7
            }
            2 => {
                self.accumulate(y, self.register(z, index));
                4
            }
            _ => self.execute_last_quarter(y, z, index, bus),
        }
    }

    /// `(HL)` or `(IX+d)`.
    #[inline(always)]
    pub(super) fn operand_address(&mut self, index: Index, bus: &mut impl Bus) -> u16 {
        if index == Index::Hl {
            return self.hl();
        }
        self.wz = self.pointer(index).wrapping_add(self.fetch(bus) as i8 as u16);
        self.cycles += 8;
        self.wz
    }

    /// Beside `(IX+d)`, H and L are themselves.
    #[inline(always)]
    fn execute_load(&mut self, to: u8, from: u8, index: Index, bus: &mut impl Bus) -> u64 {
        match (to, from) {
            (MEMORY, MEMORY) => {
                self.last = Last::Halt;
                bus.halt();
                4
            }
            (MEMORY, _) => {
                let address = self.operand_address(index, bus);
                bus.write(address, self.register(from, Index::Hl), self.cycles);
                7
            }
            (_, MEMORY) => {
                let address = self.operand_address(index, bus);
                self.set_register(to, Index::Hl, bus.read(address, self.cycles));
                7
            }
            _ => {
                self.set_register(to, index, self.register(from, index));
                4
            }
        }
    }

    #[inline(always)]
    #[rustfmt::skip]
    fn execute_first_quarter(&mut self, y: u8, z: u8, index: Index, q: u8, bus: &mut impl Bus) -> u64 {
        let pair = y >> 1;
        match (z, y) {
            (0, 0) => 4,                                                                        // NOP
            (0, 1) => {                                                                         // EX AF,AF'
                let af = u16::from_be_bytes([self.a, self.f]);
                [self.a, self.f] = std::mem::replace(&mut self.alternates[0], af).to_be_bytes();
                4
            }
            (0, 2) => { self.b = self.b.wrapping_sub(1); 8 + self.branch(self.b != 0, bus) }    // DJNZ
            (0, 3) => 7 + self.branch(true, bus),                                               // JR
            (0, _) => 7 + self.branch(self.condition(y - 4), bus),                              // JR cc
            (1, 0 | 2 | 4 | 6) => { let n = self.fetch_word(bus); self.set_pair(pair, index, n); 10 }
            (1, _) => { self.add_to_pointer(index, self.pair(pair, index)); 11 }                // ADD HL,rr
            (2, 0 | 2) => { self.store_a(self.pair(pair, index), bus); 7 }                      // LD (rr),A
            (2, 1 | 3) => { self.load_a(self.pair(pair, index), bus); 7 }                       // LD A,(rr)
            (2, 4) => { self.store_word(self.pointer(index), bus); 16 }                         // LD (nn),HL
            (2, 5) => { let n = self.load_word(bus); self.set_pointer(index, n); 16 }           // LD HL,(nn)
            (2, 6) => { let address = self.fetch_word(bus); self.store_a(address, bus); 13 }    // LD (nn),A
            (2, _) => { let address = self.fetch_word(bus); self.load_a(address, bus); 13 }     // LD A,(nn)
            (3, _) => {                                                                         // INC, DEC rr
                let step = if y & 1 == 0 { 1 } else { -1 };
                self.set_pair(pair, index, self.pair(pair, index).wrapping_add_signed(step));
                6
            }
            (4 | 5, MEMORY) => {                                                                // INC, DEC (HL)
                let address = self.operand_address(index, bus);
                let value = self.count(bus.read(address, self.cycles), z == 5);
                bus.write(address, value, self.cycles);
                11
            }
            (4 | 5, _) => {                                                                     // INC, DEC r
                let value = self.count(self.register(y, index), z == 5);
                self.set_register(y, index, value);
                4
            }
            (6, MEMORY) => {                                                                    // LD (HL),n
                let address = self.operand_address(index, bus);
                let value = self.fetch(bus);
                bus.write(address, value, self.cycles);
                // The displacement is added while the operand is read.
                if index == Index::Hl { 10 } else { 7 }
            }
            (6, _) => { let n = self.fetch(bus); self.set_register(y, index, n); 7 }            // LD r,n
            (_, 0..=3) => { self.rotate_a(y); 4 }
            (_, 4) => { self.decimal_adjust(); 4 }
            (_, 5) => { self.complement(); 4 }
            (_, 6) => { self.set_carry(q, false); 4 }                                           // SCF
            (_, _) => { self.set_carry(q, true); 4 }                                            // CCF
        }
    }

    #[inline(always)]
    #[rustfmt::skip]
    fn execute_last_quarter(&mut self, y: u8, z: u8, index: Index, bus: &mut impl Bus) -> u64 {
        let pair = y >> 1;
        match (z, y) {
            (0, _) => if self.condition(y) { self.ret(bus); 11 } else { 5 },                    // RET cc
            (1, 1) => { self.ret(bus); 10 }
            (1, 3) => { self.exchange_pair(0); self.exchange_pair(1); self.exchange_pair(2); 4 } // EXX
            (1, 5) => { self.pc = self.pointer(index); 4 }                                      // JP (HL)
            (1, 6) => { [self.a, self.f] = self.pop(bus).to_be_bytes(); 10 }                    // POP AF
            (1, 7) => { self.sp = self.pointer(index); 6 }                                      // LD SP,HL
            (1, _) => { let n = self.pop(bus); self.set_pair(pair, index, n); 10 }              // POP
            (2, _) | (3, 0) => {                                                                // JP
                self.wz = self.fetch_word(bus);
                if z == 3 || self.condition(y) { self.pc = self.wz }
                10
            }
            (3, 2) => {                                                                         // OUT (n),A
                let port = self.fetch(bus);
                bus.output(u16::from_be_bytes([self.a, port]), self.a, self.cycles);
                self.wz = u16::from_be_bytes([self.a, port.wrapping_add(1)]);
                11
            }
            (3, 3) => {                                                                         // IN A,(n)
                let port = u16::from_be_bytes([self.a, self.fetch(bus)]);
                self.a = bus.input(port, self.cycles);
                self.wz = port.wrapping_add(1);
                11
            }
            (3, 4) => {                                                                         // EX (SP),HL
                self.wz = self.pop(bus);
                self.push(self.pointer(index), bus);
                self.set_pointer(index, self.wz);
                19
            }
            (3, 5) => { (self.d, self.e, self.h, self.l) = (self.h, self.l, self.d, self.e); 4 } // EX DE,HL
            (3, 6) => { (self.iff1, self.iff2) = (false, false); 4 }                            // DI
            (3, _) => { (self.iff1, self.iff2, self.last) = (true, true, Last::Ei); 4 }         // EI
            (4, _) | (5, 1) => {                                                                // CALL
                self.wz = self.fetch_word(bus);
                if z == 5 || self.condition(y) { self.call(self.wz, bus); 17 } else { 10 }
            }
            (5, 6) => { self.push(u16::from_be_bytes([self.a, self.f]), bus); 11 }              // PUSH AF
            (5, _) => { self.push(self.pair(pair, index), bus); 11 }                            // PUSH
            (6, _) => { let n = self.fetch(bus); self.accumulate(y, n); 7 }
            (_, _) => { self.call(u16::from(y) * 8, bus); 11 }                                  // RST
        }
    }

    /// NZ, Z, NC, C, PO, PE, P or M.
    #[inline(always)]
    fn condition(&self, code: u8) -> bool {
        let flag = [ZERO, CARRY, PARITY, SIGN][usize::from(code >> 1 & 3)];
        (self.f & flag != 0) == (code & 1 != 0)
    }

    /// Returns the extra T-states.
    #[inline(always)]
    fn branch(&mut self, taken: bool, bus: &mut impl Bus) -> u64 {
        let offset = self.fetch(bus) as i8;
        if !taken {
            return 0;
        }
        self.jump(self.pc.wrapping_add_signed(offset.into()));
        5
    }

    #[inline(always)]
    fn load_a(&mut self, address: u16, bus: &mut impl Bus) {
        self.a = bus.read(address, self.cycles);
        self.wz = address.wrapping_add(1);
    }

    #[inline(always)]
    fn store_a(&mut self, address: u16, bus: &mut impl Bus) {
        bus.write(address, self.a, self.cycles);
        self.wz = u16::from_be_bytes([self.a, (address as u8).wrapping_add(1)]);
    }

    #[inline(always)]
    fn exchange_pair(&mut self, code: u8) {
        let value = self.pair(code, Index::Hl);
        let alternate = std::mem::replace(&mut self.alternates[usize::from(code) + 1], value);
        self.set_pair(code, Index::Hl, alternate);
    }
}
