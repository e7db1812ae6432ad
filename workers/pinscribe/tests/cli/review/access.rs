use reqwest::blocking::RequestBuilder;
use serde_json::json;

use crate::support::{Desk, finish};

fn status(request: RequestBuilder) -> u16 {
    request.send().unwrap().status().as_u16()
}

fn desk() -> Desk {
    let desk = Desk::new();
    desk.put_sample("a.jpg", 1);
    desk.run(&[]);
    desk
}

#[test]
fn other_sites_can_neither_post_nor_read() {
    let desk = desk();
    let app = desk.review(&[]);
    let read = || app.request("api/overview", None).bearer_auth("cAny");
    let post = || app.request("api/hold", Some(json!({}))).bearer_auth("cAny");
    assert_eq!(
        [status(read()), status(post()), status(app.request("api/overview", None))],
        [200, 200, 401]
    );
    for (name, value) in [
        ("host", "rebound.example"),
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("x-forwarded-for", "192.0.2.1"),
    ] {
        assert_eq!(
            [read(), post()].map(|request| status(request.header(name, value))),
            [403; 2],
            "{name}"
        );
    }
    let (client, mut as_a_form) = post().build_split();
    as_a_form.as_mut().unwrap().headers_mut().remove("x-pinscribe");
    assert_eq!(client.execute(as_a_form.unwrap()).unwrap().status(), 403);
    let page = app.request("", None).send().unwrap();
    assert!(
        page.headers()["content-security-policy"]
            .to_str()
            .unwrap()
            .contains("frame-ancestors 'none'")
    );
    assert!(!page.headers().contains_key("access-control-allow-origin"));
}

#[test]
fn any_other_address_needs_tokens_or_a_trusted_proxy() {
    let desk = desk();
    assert!(
        finish(&mut desk.command(&["review", "out", "--listen", "0.0.0.0:0"]), 2)
            .contains("needs --accounts")
    );
    desk.put("short.csv", "name,role,token\nFirst,curator,1234");
    assert!(
        finish(&mut desk.command(&["review", "out", "--accounts", "short.csv"]), 2)
            .contains("20 characters")
    );

    let tokens = ["c", "v"].map(|letter| letter.repeat(24));
    desk.put(
        "accounts.csv",
        format!("Name;Role;Token\nFirst;Curator;{}\nSecond;volunteer;{}", tokens[0], tokens[1]),
    );
    let app = desk.review(&["--accounts", "accounts.csv"]);
    let crop =
        format!("crop/{}/{}", desk.column("images", "image_id")[0], desk.column("labels", "id")[0]);
    assert_eq!(
        [status(app.request(&crop, None)), status(app.request(&crop, None).bearer_auth("cAny"))],
        [401; 2]
    );
    assert_eq!(app.ask("", "session", json!({"name": "First", "is_curator": true}))["status"], 401);
    let signed_in = app.request("api/session", Some(json!({"token": tokens[1]}))).send().unwrap();
    let cookie = signed_in.headers()["set-cookie"].to_str().unwrap();
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Strict"));
    assert_eq!(
        status(app.request(&crop, None).header("cookie", cookie.split(';').next().unwrap())),
        200
    );
    let export = |token| app.ask(token, "export", json!({"format": "xlsx"}));
    assert_eq!(export(&tokens[1])["status"], 403);
    let download = format!("download/{}", export(&tokens[0])["name"].as_str().unwrap());
    assert_eq!(
        tokens.each_ref().map(|token| status(app.request(&download, None).bearer_auth(token))),
        [200, 403]
    );

    let through = |proxy, name| {
        let app = desk.review(&[
            "--accounts",
            "accounts.csv",
            "--user-header",
            "x-user",
            "--trusted-proxy",
            proxy,
        ]);
        app.request("api/session", None).header("x-user", name).send().unwrap().text().unwrap()
    };
    assert!(through("127.0.0.1", "first").contains("\"is_curator\":true"));
    assert!(through("127.0.0.1", "Third").contains("\"is_curator\":false"));
    assert!(through("192.0.2.1,127.0.0.0/8", "First").contains("\"is_curator\":true"));
    assert!(through("192.0.2.1,127.1.0.0/16", "First").contains("\"person\":null"));
}
