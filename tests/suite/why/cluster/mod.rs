mod live;
mod unread;
