mod live;
mod operators;
mod over_time;
mod unread;
