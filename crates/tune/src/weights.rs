//! The numbers of a weights file, and the same file with others in their places.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use ply8_lang::syntax::{Kind, Node, leaves, parse};
use ply8_source::FileId;

/// A decimal number that is a constant's whole value, or an element of its arrays.
#[derive(Clone, Debug)]
pub struct Weight {
    pub value: i32,
    /// What its type holds.
    pub limits: RangeInclusive<i32>,
    /// The weights just before it in each dimension of its array.
    pub(crate) neighbours: Vec<usize>,
    place: Range<usize>,
}

pub struct WeightsFile<'a> {
    text: &'a str,
    pub weights: Vec<Weight>,
}

impl<'a> WeightsFile<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut weights = Vec::new();
        for item in parse(FileId(0), text).0.children().filter(|item| item.kind() == Kind::Data) {
            let is_constant = leaves(&item).any(|word| matches!(word.text(), "const" | "param"));
            let element = item.descendants().find(|node| node.kind() == Kind::NamedType);
            if let (true, Some(limits), Some(value)) =
                (is_constant, element.and_then(limits), item.last_child())
            {
                collect(value, &limits, &mut weights);
            }
        }
        Self { text, weights }
    }

    pub fn values(&self) -> Vec<i32> {
        self.weights.iter().map(|weight| weight.value).collect()
    }

    /// A number that stands in a column keeps its right edge, if there is room.
    pub fn with_values(&self, values: &[i32]) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for (weight, value) in self.weights.iter().zip(values) {
            let before = &self.text[copied..weight.place.start];
            let padding = before.len() - before.trim_end_matches(' ').len();
            let is_in_column = before.trim_end().ends_with([',', '[']) || before.contains('\n');
            let spare = if is_in_column && !before.ends_with("= ") { padding } else { 0 };
            let kept = usize::from(spare > 0 && !before.trim_end_matches(' ').ends_with('['));
            let width =
                if spare > 0 || before.ends_with('[') { spare - kept + weight.place.len() } else { 0 };
            text += &format!("{}{value:>width$}", &before[..before.len() - spare + kept]);
            copied = weight.place.end;
        }
        text + &self.text[copied..]
    }
}

fn limits(ty: Node) -> Option<RangeInclusive<i32>> {
    Some(match ty.text().to_string().trim() {
        "u8" => 0..=u8::MAX.into(),
        "i8" => i8::MIN.into()..=i8::MAX.into(),
        "u16" => 0..=u16::MAX.into(),
        "i16" => i16::MIN.into()..=i16::MAX.into(),
        _ => return None,
    })
}

/// Adds the weights of one constant's value.
fn collect(value: Node, limits: &RangeInclusive<i32>, weights: &mut Vec<Weight>) {
    let (mut waiting, mut numbers) = (vec![(value, Vec::new())], BTreeMap::new());
    while let Some((node, indices)) = waiting.pop() {
        if node.kind() == Kind::Array {
            let elements: Vec<_> =
                node.children().zip(0..).map(|(it, i)| (it, [&indices[..], &[i]].concat())).collect();
            waiting.extend(elements.into_iter().rev());
        } else if let Ok(value) = node.text().to_string().parse() {
            let before = |dimension: usize| {
                let mut indices: Vec<i32> = indices.clone();
                indices[dimension] -= 1;
                numbers.get(&indices).copied()
            };
            let neighbours = (0..indices.len()).filter_map(before).collect();
            numbers.insert(indices, weights.len());
            weights.push(Weight {
                value,
                limits: limits.clone(),
                neighbours,
                place: node.text_range().into(),
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "// 7 is no weight\npub const A: i16 = 300;\nconst MASK: u8 = 0x0F;\nvar count: u8 = 3;\n\
        const B: [[i8; 2]; _] = [\n    [  1, -12], // 9\n    [-10, 2 * 4],\n];\nconst C: [u8; 3] = [5; 3];\n";

    #[test]
    fn only_plain_numbers_of_constants_are_weights() {
        let file = WeightsFile::new(TEXT);
        assert_eq!(file.values(), [300, 1, -12, -10]);
        assert_eq!(file.weights[1].limits, -128..=127);
        assert_eq!([&file.weights[1].neighbours[..], &file.weights[3].neighbours[..]], [&[], &[1][..]]);
        assert_eq!(file.with_values(&file.values()), TEXT);
    }

    #[test]
    fn new_values_keep_comments_and_columns() {
        let wanted = TEXT.replace("300", "95").replace("[  1, -12]", "[-20, -100]").replace("[-10,", "[  4,");
        assert_eq!(WeightsFile::new(TEXT).with_values(&[95, -20, -100, 4]), wanted);
    }
}
