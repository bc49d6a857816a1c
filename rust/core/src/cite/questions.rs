//! Facts that neither the snapshot nor the history has. A kept result can depend on one, so each run asks again.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use bstr::{BString, ByteSlice};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::reference::{AskRunner, Declared};
use super::scan::Command;
use crate::cache::{digest, encode};
use crate::error::{Error, Result};
use crate::git::{Oid, Repo, View};
use crate::inputs::{Changed, Input, note};

#[derive(Clone, Serialize, Deserialize)]
pub enum Question {
    IsOnDisk(BString),
    IsIgnored { path: BString, is_folder: bool },
    Tag(String),
    CommitWithPrefix(String),
    UnstagedBlob(BString),
    Command { command: Command, folder: BString },
}

/// By the digest of each question: the question, and its encoded answer.
pub type Answers = BTreeMap<u128, (Question, Vec<u8>)>;

pub struct Questions {
    repo: Arc<Repo>,
    view: View,
    ask_runner: Option<AskRunner>,
    answers: Mutex<Answers>,
}

impl Questions {
    pub fn new(repo: Arc<Repo>, view: View, ask_runner: Option<AskRunner>) -> Self {
        Self { repo, view, ask_runner, answers: Mutex::default() }
    }

    /// Whether a regular file is there, tracked or not.
    pub fn is_on_disk(&self, path: &[u8]) -> Result<bool> {
        self.ask(Question::IsOnDisk(path.into()))
    }

    pub fn is_ignored(&self, path: &[u8], is_folder: bool) -> Result<bool> {
        self.ask(Question::IsIgnored { path: path.into(), is_folder })
    }

    pub fn tag(&self, name: &str) -> Result<Option<Oid>> {
        self.ask(Question::Tag(name.into()))
    }

    pub fn commit_with_prefix(&self, hex: &str) -> Result<Option<Oid>> {
        self.ask(Question::CommitWithPrefix(hex.into()))
    }

    /// The working tree's version of a file, if the index is being judged and holds another.
    pub fn unstaged_blob(&self, path: &[u8]) -> Result<Option<Oid>> {
        self.ask(Question::UnstagedBlob(path.into()))
    }

    /// Whether a command would be found in a folder of the snapshot.
    pub fn command(&self, command: &Command, folder: &[u8]) -> Result<Declared> {
        self.ask(Question::Command { command: command.clone(), folder: folder.into() })
    }

    fn ask<T: DeserializeOwned>(&self, question: Question) -> Result<T> {
        let key = digest(&question);
        note(Input::Answer(key));
        Ok(postcard::from_bytes(&self.answer(key, question)?).expect("the type of this question's answer"))
    }

    fn answer(&self, key: u128, question: Question) -> Result<Vec<u8>> {
        if let Some((_, answer)) = self.answers.lock().unwrap().get(&key) {
            return Ok(answer.clone());
        }
        let repo = &self.repo;
        let answer = match &question {
            Question::IsOnDisk(path) => encode(
                &path
                    .to_path()
                    .is_ok_and(|it| repo.root.join(it).symlink_metadata().is_ok_and(|it| it.is_file())),
            ),
            Question::IsIgnored { path, is_folder } => encode(&repo.ignores(self.view, path, *is_folder)?),
            Question::Tag(name) => encode(&repo.find_commit(&format!("refs/tags/{name}"))?),
            Question::CommitWithPrefix(hex) => encode(&repo.commit_with_prefix(hex)),
            Question::UnstagedBlob(path) if self.view == View::Index => encode(&repo.unstaged_blob(path)?),
            Question::UnstagedBlob(_) => encode(&None::<Oid>),
            Question::Command { command, folder } => {
                encode(&self.ask_runner.as_ref().expect("references are wanted")(self.view, command, folder)?)
            }
        };
        self.answers.lock().unwrap().insert(key, (question, answer.clone()));
        Ok(answer)
    }

    /// Adds to `changed` the questions that have another answer now. One that fails may no longer be of interest.
    pub fn ask_again(&self, earlier: &Answers, changed: &mut Changed) -> Result<()> {
        for (key, (question, then)) in earlier {
            match self.answer(*key, question.clone()) {
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Ok(now) if now == *then => {}
                _ => changed.add(Input::Answer(*key)),
            }
        }
        Ok(())
    }

    pub fn answers(&self) -> Answers {
        self.answers.lock().unwrap().clone()
    }
}
