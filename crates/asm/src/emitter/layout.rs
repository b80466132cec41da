//! Addresses, alignment and sections.

use ply8_link::{Placement, SectionKind};
use ply8_source::Diagnostic;

use super::{Emitter, Output};
use crate::dialects::Layout;
use crate::directives::Directive;
use crate::evaluator::{Evaluator, zero_page_suffix};
use crate::syntax::{Kind, Line};
use crate::value::{Base, Part, Target};
use crate::{Result, limits};

impl Emitter {
    /// A label before `org`, `phase` or `align` gets the new address, except in ca65.
    pub fn move_to(
        &mut self,
        eval: &mut Evaluator,
        directive: Directive,
        mut labels: Line,
        line: &mut Line,
    ) -> Result<()> {
        if self.rules.layout == Layout::Ld65 {
            eval.define_labels(labels.take_rest(), &mut self.output);
        }
        let outcome = match directive {
            Directive::Origin => self.origin(eval, line),
            Directive::Phase => self.phase(eval, line),
            _ => self.align(eval, line),
        };
        eval.define_labels(labels, &mut self.output);
        outcome
    }

    /// `org address[,fill]`.
    fn origin(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<()> {
        let start = *line;
        let address = eval.expression(line)?;
        let place = line.since(start);
        if let Some(fill) = self.fill_byte(eval, line)? {
            self.output.gap_fill = fill;
        }
        let output = &mut self.output;
        let (own, size) = (Target::Section(output.section_number()), i64::from(output.section().size));
        match (address.base, u16::try_from(address.number)) {
            // `org $+2` in a floating section.
            (Base::Relocatable(target, Part::Whole), Ok(offset))
                if target == own && i64::from(offset) >= size =>
            {
                output.fill(usize::from(offset) - size as usize, output.gap_fill);
            }
            (Base::Relocatable(..), _) => eval.report(place.error("an origin must be known before linking")),
            (_, Ok(address)) => output.set_origin(address),
            (_, Err(_)) => eval
                .report(place.error(format!("an origin of {} is out of range (0 to 65535)", address.number))),
        }
        Ok(())
    }

    /// `phase`, `rorg` and ca65's `.org`: the code that follows runs at this address, but is stored in place.
    fn phase(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<()> {
        let address = eval.bounded(line, "an origin", 0, 0xffff)?;
        self.output.set_phase(Some(address));
        Ok(())
    }

    fn align(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<()> {
        let place = *line;
        let alignment = eval.bounded(line, "an alignment", 1, limits::ALIGNMENT)?;
        let fill = self.fill_byte(eval, line)?;
        let output = &mut self.output;
        // ca65 aligns within the segment, even after `.org`.
        let by_address = output.is_phased() && self.rules.layout != Layout::Ld65;
        let (here, section) = (output.here().number, output.section_mut());
        let position = match &mut section.placement {
            Placement::Floating { align } if !by_address && (alignment as u16).is_power_of_two() => {
                *align = (*align).max(alignment as u16);
                section.size.into()
            }
            _ if by_address || section.address.is_some() => here,
            _ => {
                return Err(
                    place.error("only a plain floating section can be aligned, and only to a power of two")
                );
            }
        };
        let count = (-position).rem_euclid(alignment) as usize;
        match fill {
            Some(byte) => output.fill(count, byte),
            None => output.reserve(count),
        }
        Ok(())
    }

    /// `section name[,code|data|ram|zeropage][,page][,keep]`.
    pub fn section(&mut self, line: &mut Line) -> Result<()> {
        let name = line.take_operand();
        if name.is_empty() {
            return Err(line.expected("the section's name"));
        }
        let (mut kind, mut placement, mut keep) = (SectionKind::Code, Placement::ANYWHERE, false);
        while line.eat(b',') {
            let word = *line;
            match line.take(1).text().to_ascii_lowercase().as_str() {
                "code" => kind = SectionKind::Code,
                "data" => kind = SectionKind::Data,
                "ram" => kind = SectionKind::Ram,
                "zeropage" => (kind, placement) = (SectionKind::Ram, Placement::ZeroPage),
                "page" => placement = Placement::WithinPage,
                "keep" => keep = true,
                _ => return Err(word.expected("`code`, `data`, `ram`, `zeropage`, `page` or `keep`")),
            }
        }
        self.output.switch_to(name.text().trim_matches('"'), kind, placement, keep);
        Ok(())
    }

    /// `.segment "name"[: zeropage]`.
    pub fn segment(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<()> {
        if line.peek() != Kind::Quoted {
            return Err(line.expected("the segment's name in quotes"));
        }
        let place = line.take(1);
        let name = place.text().trim_matches('"');
        let zero_page = zero_page_suffix(line)?;
        self.switch_segment(name, zero_page);
        // A configuration may give even an empty segment an address.
        let is_first_use = !std::mem::replace(&mut self.output.section_mut().is_referenced, true);
        if is_first_use
            && self.whole_program
            && self.output.arrangement().is_none()
            && !Output::is_standard(name)
        {
            let warning = Diagnostic::warning(format!(
                "nothing says where segment `{name}` belongs, so it follows the others"
            ));
            eval.report(warning.at(place.span()).help("give its configuration for ld65 with `--config`"));
        }
        Ok(())
    }

    pub fn switch_segment(&mut self, name: &str, zero_page: bool) {
        let (kind, placement) = match name {
            _ if zero_page => (SectionKind::Ram, Placement::ZeroPage),
            "ZEROPAGE" => (SectionKind::Ram, Placement::ZeroPage),
            "BSS" | "NULL" => (SectionKind::Ram, Placement::ANYWHERE),
            "RODATA" => (SectionKind::Data, Placement::ANYWHERE),
            _ => (SectionKind::Code, Placement::ANYWHERE),
        };
        // A configuration says itself which segments are stored.
        let is_stored = kind == SectionKind::Ram && self.output.arrangement().is_some();
        self.output.switch_to(name, if is_stored { SectionKind::Data } else { kind }, placement, true);
    }

    /// As in zmac, `cseg` and `dseg` mean something only in an object.
    pub fn relocatable_segment(&mut self, head: Line, line: &mut Line) -> Result<()> {
        let (name, is_common) =
            (head.text().trim_start_matches('.').to_ascii_lowercase(), !line.take_rest().is_empty());
        match name.as_str() {
            _ if self.whole_program => {}
            "dseg" => self.output.switch_to(".data", SectionKind::Data, Placement::ANYWHERE, true),
            "aseg" | "cseg" if !is_common => self.seg(SectionKind::Code, *line),
            _ => return Err(head.error("an object cannot have common blocks")),
        }
        Ok(())
    }

    /// AS's `segment`. All but `code` only give names to addresses.
    pub fn address_space(&mut self, line: &mut Line) -> Result<()> {
        let word = *line;
        let name = line.take(1).text().to_ascii_lowercase();
        let origin = match name.as_str() {
            "code" => {
                self.seg(SectionKind::Code, line.part(0..0));
                return Ok(());
            }
            // Above the 8048's registers and stack.
            "idata" => 0x20,
            "xdata" | "io" => 0,
            _ => return Err(word.expected("`code`, `idata`, `xdata` or `io`")),
        };
        self.output.switch_to(&name, SectionKind::Ram, Placement::Fixed(origin), true);
        Ok(())
    }

    pub fn push_segment(&mut self) {
        self.saved_segments.push(self.output.section().name.clone());
    }

    pub fn pop_segment(&mut self, head: Line) -> Result<()> {
        let name = self.saved_segments.pop().ok_or_else(|| head.error("`.popseg` has no `.pushseg`"))?;
        self.switch_segment(&name, false);
        Ok(())
    }

    pub fn seg(&mut self, kind: SectionKind, name: Line) {
        let name = match (name.text(), kind) {
            ("", SectionKind::Ram) => ".bss",
            ("", _) => self.output.first_segment_name(),
            (name, _) => name,
        };
        self.output.switch_to(name, kind, Placement::ANYWHERE, true);
    }
}
