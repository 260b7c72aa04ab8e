mod description;
mod edits;
mod reference;
