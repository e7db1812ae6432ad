//! A collection's labels in groups that say the same, and the tasks that are open, in order.

mod finding;
mod state;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use pinscribe_catalog::Collection;
use pinscribe_catalog::decisions::text_key;
use pinscribe_catalog::standing::Review;
use pinscribe_proto::act::Deed;
use pinscribe_proto::{Act, Decision, Sighting};
use rustc_hash::{FxHashMap, FxHashSet};

use finding::Finder;
pub use finding::Hit;
pub use state::{Fresh, Key, LabelState, Need, SpecimenState, batch_of, file_name, title};

/// How many numbers of a series are checked at a time.
pub const SERIES_PAGE: usize = 8;
const AUDIT_DRAWS: usize = 100_000;

/// A specimen's place among the holdings, and a label's among the specimen's.
pub type Member = (u32, u32);

pub struct Group {
    pub text: Box<str>,
    pub is_confirmed: bool,
    /// In order.
    pub members: Vec<Member>,
}

/// The least comes first: by how many specimens it bears on, and how many it would complete.
type Rank = (bool, Reverse<usize>, Reverse<usize>, Member, Key);

pub struct Task {
    pub need: Need,
    /// In order.
    pub members: Vec<Member>,
    rank: Option<Rank>,
}

pub struct Board {
    pub collection: Collection,
    pub specimens: Vec<SpecimenState>,
    pub groups: FxHashMap<Key, Group>,
    pub tasks: FxHashMap<Key, Task>,
    pub batches: BTreeMap<String, Vec<u32>>,
    queue: BTreeSet<Rank>,
    by_id: FxHashMap<String, u32>,
    by_image: FxHashMap<String, Vec<u32>>,
    /// The specimens with a label that reads so, which a decision elsewhere may settle.
    by_text: FxHashMap<u64, Vec<u32>>,
    finder: Finder,
    most_labels: usize,
}

fn tasks_of(state: &SpecimenState, at: u32) -> impl Iterator<Item = (Key, Need, Member)> {
    let of_labels = (0..)
        .zip(&state.labels)
        .filter_map(move |(place, label)| label.task.map(|(key, need)| (key, need, (at, place))));
    of_labels.chain(state.task.map(|(key, need)| (key, need, (at, u32::MAX))))
}

impl Board {
    pub fn of(collection: Collection) -> Result<Self> {
        let count = collection.holdings.specimens.len();
        let mut board = Self {
            specimens: (0..count).map(|_| SpecimenState::default()).collect(),
            collection,
            groups: Default::default(),
            tasks: Default::default(),
            batches: Default::default(),
            queue: Default::default(),
            by_id: Default::default(),
            by_image: Default::default(),
            by_text: Default::default(),
            finder: Finder::default(),
            most_labels: 1,
        };
        for (at, specimen) in (0..).zip(&board.collection.holdings.specimens) {
            board.by_id.extend(
                specimen.former_ids.iter().chain([&specimen.id]).map(|id| (id.clone(), at)),
            );
            specimen
                .images
                .iter()
                .for_each(|seen| board.by_image.entry(seen.image_id.clone()).or_default().push(at));
            board.batches.entry(batch_of(&specimen.images[0]).into()).or_default().push(at);
        }
        let mut summaries = Vec::with_capacity(count);
        for places in Vec::from_iter(board.collection.chunks()) {
            for (&at, mut fresh) in places.iter().zip(board.restated(&places)?) {
                summaries.push(std::mem::take(&mut fresh.summary));
                board.file(at as u32, fresh);
            }
        }
        Vec::from_iter(board.tasks.keys().copied())
            .into_iter()
            .for_each(|key| board.rank_again(key));
        board.finder = Finder::of(&board.groups, summaries);
        Ok(board)
    }

    pub fn restated(&self, places: &[usize]) -> Result<Vec<Fresh>> {
        Ok(self.collection.map(places, |dossier| Ok(Fresh::of(&self.collection, &dossier)))?)
    }

    fn file(&mut self, at: u32, Fresh { state, texts, .. }: Fresh) {
        for ((place, label), text) in (0..).zip(&state.labels).zip(texts) {
            let group = self.groups.entry(label.group).or_insert_with(|| Group {
                text: "".into(),
                is_confirmed: false,
                members: vec![],
            });
            if group.members.is_empty() {
                group.text = text.into();
            }
            group.is_confirmed |= label.review == Some(Review::Confirmed);
            group.members.push((at, place));
            let known =
                self.specimens[at as usize].labels.get(place as usize).map(|old| old.text_keys);
            for key in label
                .text_keys
                .into_iter()
                .filter(|key| known.is_none_or(|known| !known.contains(key)))
            {
                let readers = self.by_text.entry(key).or_default();
                readers.extend((readers.last() != Some(&at)).then_some(at));
            }
        }
        for (key, need, member) in tasks_of(&state, at) {
            let task = self.tasks.entry(key).or_insert(Task { need, members: vec![], rank: None });
            task.members.push(member);
        }
        self.most_labels = self.most_labels.max(state.labels.len());
        self.specimens[at as usize] = state;
    }

    /// Puts new states in the place of the specimens' old ones.
    pub fn replace(&mut self, places: &[usize], fresh: Vec<Fresh>) {
        let replaced: FxHashSet<u32> = places.iter().map(|&at| at as u32).collect();
        let states = || {
            places
                .iter()
                .map(|&at| &self.specimens[at])
                .chain(fresh.iter().map(|fresh| &fresh.state))
        };
        let groups: FxHashSet<Key> =
            states().flat_map(|state| &state.labels).map(|label| label.group).collect();
        let tasks: FxHashSet<Key> =
            states().flat_map(|state| tasks_of(state, 0)).map(|(key, ..)| key).collect();
        let new_groups =
            Vec::from_iter(groups.iter().copied().filter(|key| !self.groups.contains_key(key)));
        let stays = |member: &Member| !replaced.contains(&member.0);
        groups.iter().for_each(|key| {
            self.groups.get_mut(key).into_iter().for_each(|group| group.members.retain(stays))
        });
        tasks.iter().for_each(|key| {
            self.tasks.get_mut(key).into_iter().for_each(|task| task.members.retain(stays))
        });
        places.iter().zip(fresh).for_each(|(&at, fresh)| self.file(at as u32, fresh));
        for key in groups {
            match self.groups.get_mut(&key) {
                Some(group) if !group.members.is_empty() => group.members.sort(),
                _ => drop(self.groups.remove(&key)),
            }
        }
        new_groups
            .into_iter()
            .filter_map(|key| Some((key, self.groups.get(&key)?)))
            .for_each(|(key, group)| self.finder.add(key, &group.text));
        tasks.into_iter().for_each(|key| self.rank_again(key));
    }

    fn rank(&self, key: Key, need: Need, members: &[Member]) -> Rank {
        let specimens =
            members.chunk_by(|a, b| a.0 == b.0).map(|same| &self.specimens[same[0].0 as usize]);
        let most = if need == Need::Number { SERIES_PAGE } else { usize::MAX };
        let completes = |state: &&SpecimenState| tasks_of(state, 0).all(|(other, ..)| other == key);
        (
            need != Need::Curator,
            Reverse(specimens.clone().take(most).count()),
            Reverse(specimens.take(most).filter(completes).count()),
            members[0],
            key,
        )
    }

    fn rank_again(&mut self, key: Key) {
        let Some(mut task) = self.tasks.remove(&key) else { return };
        task.rank.take().inspect(|old| _ = self.queue.remove(old));
        task.members.sort();
        let needs = task.members.iter().filter_map(|&member| {
            self.label(member).map_or(self.specimens[member.0 as usize].task, |label| label.task)
        });
        let Some(need) = needs.map(|(_, need)| need).min() else { return };
        task.need = need;
        task.rank = (need != Need::Reshoot).then(|| self.rank(key, need, &task.members));
        self.queue.extend(task.rank);
        self.tasks.insert(key, task);
    }

    pub fn label(&self, (specimen, label): Member) -> Option<&LabelState> {
        self.specimens[specimen as usize].labels.get(label as usize)
    }

    pub fn labels<'a>(
        &'a self,
        members: &'a [Member],
    ) -> impl Iterator<Item = (Member, &'a LabelState)> + Clone {
        members.iter().filter_map(|&member| Some((member, self.label(member)?)))
    }

    pub fn sighting(&self, member: Member, label: &LabelState) -> &Sighting {
        &self.collection.holdings.specimens[member.0 as usize].images[label.image as usize]
    }

    pub fn specimen(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).map(|&at| at as usize)
    }

    pub fn image(&self, image_id: &str) -> Option<&Sighting> {
        let specimen =
            &self.collection.holdings.specimens[*self.by_image.get(image_id)?.first()? as usize];
        specimen.images.iter().find(|seen| seen.image_id == image_id && seen.error.is_empty())
    }

    /// Where the label with this id is, on this image.
    pub fn member(&self, image_id: &str, id: &str) -> Option<Member> {
        let &at = self.by_image.get(image_id)?.first()?;
        Some((
            at,
            self.specimens[at as usize].labels.iter().position(|label| *label.id == *id)? as u32,
        ))
    }

    /// Changes whenever the group's labels do, or what has been decided of them.
    pub fn version(&self, group: &Group) -> Key {
        Key(self.labels(&group.members).fold(0, |sum, (_, label)| sum.wrapping_add(label.stamp)))
    }

    pub fn open_tasks(&self) -> usize {
        self.queue.len()
    }

    /// The first task that is wanted, in the whole collection or in one batch.
    pub fn next(&self, batch: &str, is_wanted: impl Fn(Key, Need) -> bool) -> Option<Key> {
        let Some(specimens) = self.batches.get(batch) else {
            return self
                .queue
                .iter()
                .map(|rank| rank.4)
                .find(|key| is_wanted(*key, self.tasks[key].need));
        };
        let mut members: FxHashMap<Key, Vec<Member>> = FxHashMap::default();
        for (key, _, member) in
            specimens.iter().flat_map(|&at| tasks_of(&self.specimens[at as usize], at))
        {
            members.entry(key).or_default().push(member);
        }
        let open = members.iter().map(|(&key, members)| (key, self.tasks[&key].need, members));
        let wanted = open.filter(|&(key, need, _)| need != Need::Reshoot && is_wanted(key, need));
        wanted.map(|(key, need, members)| self.rank(key, need, members)).min().map(|rank| rank.4)
    }

    /// Any label that pinscribe vouches for, each as likely as the next.
    pub fn draw(&self, batch: &str, is_wanted: impl Fn(Key) -> bool) -> Option<Member> {
        let among = self.batches.get(batch);
        let specimen = || {
            among.map_or_else(
                || fastrand::choice(0..self.specimens.len() as u32),
                |all| fastrand::choice(all).copied(),
            )
        };
        let draws =
            std::iter::from_fn(|| Some((specimen()?, fastrand::u32(..self.most_labels as u32))));
        draws.take(AUDIT_DRAWS).find(|&member| {
            self.label(member)
                .is_some_and(|label| label.is_vouched() && is_wanted(Key::of(&label.id)))
        })
    }

    fn bearing_on(&self, decision: &Decision, found: &mut FxHashSet<u32>) {
        let texts: FxHashSet<&String> = decision
            .labels
            .iter()
            .flat_map(|covered| [&covered.read, &covered.text])
            .filter(|text| !text.is_empty())
            .collect();
        found.extend(
            texts.into_iter().filter_map(|text| self.by_text.get(&text_key(text))).flatten(),
        );
        found.extend(
            decision
                .labels
                .iter()
                .filter_map(|covered| self.by_image.get(&covered.image_id))
                .flatten(),
        );
        found.extend(self.by_id.get(&decision.specimen));
    }

    /// The specimens that these acts bear on, and whether the acts change more than a board can
    /// follow. The collection's journal must have them.
    pub fn touched_by(&self, acts: &[Act]) -> (Vec<usize>, bool) {
        let (mut found, mut is_structural) = (FxHashSet::default(), false);
        let decisions = &self.collection.journal.decisions;
        for deed in acts.iter().filter_map(|act| act.deed.as_ref()) {
            let concerned = match deed {
                Deed::Decision(decision) => vec![decision],
                Deed::Judgement(judgement) => judgement
                    .decisions
                    .iter()
                    .filter_map(|id| Some(&decisions.get(id)?.decision))
                    .collect(),
                // They come by the thousand, and can wait for the next loading.
                Deed::Opinion(_) => continue,
                _ => vec![],
            };
            is_structural |=
                concerned.is_empty() || concerned.iter().any(|decision| decision.r#move.is_some());
            concerned.into_iter().for_each(|decision| self.bearing_on(decision, &mut found));
        }
        let mut places = Vec::from_iter(found.into_iter().map(|at| at as usize));
        places.sort_unstable();
        (places, is_structural)
    }
}
