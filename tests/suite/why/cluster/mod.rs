mod live;
mod over_time;
mod unread;
