//! Finds the name that someone meant to type.

/// The candidate nearest to `name`, if it differs only in case or by about one letter in three.
/// Of equally near ones, the first in alphabetical order wins, so the order given does not matter.
pub fn closest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let lower = name.to_lowercase();
    let limit = (name.len() + 1) / 3;
    candidates
        .into_iter()
        .filter(|candidate| {
            candidate.as_ref() != name && candidate.as_ref().len().abs_diff(name.len()) <= limit
        })
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= limit)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate)
}
