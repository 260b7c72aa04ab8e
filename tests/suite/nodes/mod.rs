mod dynamics;
mod filters;
mod mixing;
mod modulation;
mod sources;
mod space;
