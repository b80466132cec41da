//! Rules for the elements that loads and stores name.

use ply8_ir::Operand::Const;
use ply8_ir::analysis::Fact;
use ply8_ir::{BinaryOp, Element, Op, Operand, Ty, UnaryOp};

use super::Folder;

impl Folder<'_> {
    pub(super) fn element(&mut self, element: Element) -> Option<Element> {
        let Element { object, index, offset } = element;
        let fact = self.fact(index);
        // The index may be trusted to lie inside the object.
        let last = i64::from(self.context.objects[object].len) - 1 - i64::from(offset);
        let allowed =
            Fact::between(fact.ty, (-offset).max(0) as u32, last.clamp(0, fact.ty.mask().into()) as u32);
        if let Some(bits) = index.as_const().or(fact.intersection(allowed).as_const()) {
            let number = bits.checked_add_signed(offset).filter(|&number| number <= Ty::I16.mask())?;
            return Some(Element::fixed(object, number)).filter(|&fixed| fixed != element);
        }
        // Only before a wide sum is cut to a byte can it be told not to wrap.
        let sum = match self.source(index) {
            Some(Op::Unary(UnaryOp::Resize, wide))
                if self.fact(wide).fits_unsigned(fact.ty) && self.function.type_of(wide) > fact.ty =>
            {
                wide
            }
            _ => index,
        };
        if let Some(Op::Binary(BinaryOp::Add, base, Const(ty, k))) = self.source(sum)
            && (self.is_only_index(sum) || ty > Ty::I8 && self.fact(base).fits_unsigned(Ty::I8))
        {
            let fits = |step: i64| {
                let (from, to) = (i64::from(allowed.min) - step, i64::from(allowed.max) - step);
                from <= self.fact(base).max.into() && to >= self.fact(base).min.into()
            };
            // The sum either wraps or it does not. If only one way can give an allowed index, it is that way.
            let (plain, wrapped) = (i64::from(k), i64::from(k) - i64::from(ty.mask()) - 1);
            if fits(plain) != fits(wrapped) {
                let step = if fits(plain) { plain } else { wrapped };
                return Some(Element { object, index: base, offset: offset + step as i32 });
            }
        }
        let is_byte = fact.intersection(allowed).fits_unsigned(Ty::I8)
            || matches!(self.source(index), Some(Op::Unary(UnaryOp::Resize, x)) if self.function.type_of(x) == Ty::I8);
        (fact.ty > Ty::I8 && is_byte).then(|| Element { index: self.resize(Ty::I8, index), ..element })
    }

    fn is_only_index(&self, operand: Operand) -> bool {
        operand
            .as_value()
            .is_some_and(|value| self.notes[value].uses <= self.notes[value].uses_as_index.max(1))
    }
}
