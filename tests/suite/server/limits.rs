//! Callers that are slow or huge.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::rig::answer::review;
use crate::rig::objects::ephemeral_job;
use crate::rig::server::{Server, one_load_at_a_time, recorded_review};

#[test]
fn a_crowd_of_bad_requests_holds_up_nobody() {
    let _alone = one_load_at_a_time();
    let server = Server::start(&[]);
    let small = recorded_review("ephemeraljob-create-validate");
    let answers_a_small_one = || assert_eq!(server.connect().post("/validate", &small).unwrap().status, 200);
    let mut idle = server.connect();
    assert_eq!(idle.post("/validate", &small).unwrap().status, 200);

    let silent: Vec<TcpStream> =
        (0..50).map(|_| TcpStream::connect(server.process.address("address")).unwrap()).collect();
    let stalled: Vec<_> = (0..150)
        .map(|index| {
            let mut connection = server.connect();
            if index % 2 == 0 {
                connection.send(b"POST /validate HTTP/1.1\r\nHo")
            } else {
                connection.send_head("/validate", 30 << 20)
            }
            .unwrap();
            connection
        })
        .collect();
    answers_a_small_one();

    // One escape makes the parser copy the whole string, which is the most memory that a body can cost.
    let huge =
        review(&ephemeral_job("a", json!({"args": [format!("\n{}", "x".repeat(30_000_000))]})), None, "").to_string();
    let burst = |_| {
        std::thread::scope(|scope| {
            let uploads: Vec<_> =
                (0..20).map(|_| scope.spawn(|| server.connect().post("/validate", huge.as_bytes()).unwrap())).collect();
            while !uploads.iter().all(|upload| upload.is_finished()) {
                answers_a_small_one();
            }
            let replies = uploads.into_iter().map(|upload| upload.join().unwrap());
            replies
                .inspect(|reply| {
                    let is_put_off = reply.status == 200 && reply.body.contains("too busy");
                    let expected = if reply.status == 200 { "\"allowed\":true" } else { "receiving too much data" };
                    assert!(is_put_off || reply.body.contains(expected), "{reply:?}");
                })
                .map(|reply| reply.status)
                .collect::<Vec<u16>>()
        })
    };
    // Memory that one burst leaves behind shows in the next.
    let statuses: Vec<u16> = (0..3).flat_map(burst).collect();
    assert!(statuses.contains(&503), "{statuses:?}");
    assert_eq!(server.connect().post("/validate", huge.as_bytes()).unwrap().status, 200);
    let too_large = server.connect().post("/validate", &vec![b' '; (32 << 20) + 1]).unwrap();
    assert!(too_large.status == 413 && too_large.body.contains("32 MiB"), "{too_large:?}");

    for mut connection in stalled {
        let reply = connection.reply().unwrap();
        assert!(reply.status == 408 && reply.body.contains("did not arrive"), "{reply:?}");
    }
    silent.into_iter().for_each(|mut socket| assert_eq!(socket.read(&mut [0]).unwrap(), 0));
    assert_eq!(idle.post("/validate", &small).unwrap().status, 200, "an idle connection is not a stalled one");
    assert!(server.process.peak_memory() < 200.0, "{} MiB", server.process.peak_memory());
}

#[test]
fn uploads_that_stall_near_their_end_give_way_to_reviews_of_any_size() {
    let server = Server::start(&[]);
    let stall = |size: usize| {
        let mut connection = server.connect();
        connection.send_head("/validate", size).and_then(|()| connection.send(&vec![b' '; size - 1])).unwrap();
        connection
    };
    let _stalled: Vec<_> = [1 << 20; 78].map(stall).into();
    let mut review = recorded_review("pod-create-mutate");
    assert_eq!(server.connect().post("/mutate", &review).unwrap().status, 200);
    review.resize(2 << 20, b' ');
    let reply = server.connect().post("/mutate", &review).unwrap();
    assert!(reply.status == 200 && reply.body.contains("JSONPatch"), "{reply:?}");
}

#[test]
fn headers_may_fill_64_kib_on_every_listener() {
    let server = Server::start(&[]);
    let statuses = |padding: usize| {
        let head = format!("GET /livez HTTP/1.1\r\nHost: localhost\r\nX: {}\r\n\r\n", "x".repeat(padding));
        let (mut http1, mut http2) = (server.connect(), server.connect_http2());
        http1.send(head.as_bytes()).unwrap();
        let stream = http2.send_head(padding);
        let (mut admin, mut line) = (TcpStream::connect(server.process.address("admin")).unwrap(), [0; 12]);
        admin.write_all(head.as_bytes()).and_then(|()| admin.read_exact(&mut line)).unwrap();
        [http1.reply().unwrap().status, http2.finish(stream), String::from_utf8_lossy(&line[9..]).parse().unwrap()]
    };
    assert_eq!([statuses(60_000), statuses(70_000)], [[404, 400, 200], [431; 3]]);
}
