mod hard_times;
mod hung_watches;
mod store;
