//! Google Cloud Vision's `images:annotate`.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use pinscribe_imaging::geometry::{Point, Rect};
use pinscribe_proto::Word;
use serde_json::{Value, json};
use url::Url;

use crate::service::Setback;
use crate::{Answer, Failure, Limits, Service};

const ADDRESS: &str = "https://vision.googleapis.com";
/// Of `google.rpc.Code`: deadline exceeded, resource exhausted, internal and unavailable.
const PASSING_CODES: [u64; 4] = [4, 8, 13, 14];

pub struct Google {
    pub(crate) service: Service,
}

impl Google {
    /// The key is an API key, unless it `is_token` of OAuth.
    pub fn new(url: Option<Url>, key: String, is_token: bool, limits: Limits) -> Result<Self> {
        let header = if is_token { ("authorization", "Bearer ") } else { ("x-goog-api-key", "") };
        let url = (url.map_or_else(|| ADDRESS.parse(), Ok)?, "/v1/images:annotate");
        Ok(Self { service: Service::new(url, Some(key), header, limits)? })
    }

    pub(crate) async fn read(&self, jpeg: &[u8]) -> Result<Answer, Failure> {
        let request = json!({"requests": [{
            "image": {"content": BASE64_STANDARD.encode(jpeg)},
            "features": [{"type": "TEXT_DETECTION"}],
        }]});
        self.service.ask(&request, |body| self.interpret(&body["responses"][0])).await
    }

    fn interpret(&self, response: &Value) -> Result<Answer, Setback> {
        if !response.is_object() {
            return Err(self.service.is_of_another_kind());
        }
        // One image's error comes with the status 200.
        if let Some(code) = response["error"]["code"].as_u64() {
            let cause =
                format!("Google gave error {code}{}", self.service.quote(&response["error"]));
            return Err(match PASSING_CODES.contains(&code) {
                true => Setback::Passing(cause, None),
                false => Setback::Lasting(Failure::OfLabel(cause)),
            });
        }
        // The first annotation is the whole text, and the others are its words.
        let annotations = &response["textAnnotations"];
        let words = annotations.as_array().into_iter().flatten().skip(1).filter_map(word);
        Ok(Answer::new(annotations[0]["description"].as_str().unwrap_or_default(), words.collect()))
    }
}

fn word(annotation: &Value) -> Option<Word> {
    // A coordinate of zero is left out.
    let corner = |vertex: &Value| {
        let [x, y] = ["x", "y"].map(|axis| vertex[axis].as_f64().unwrap_or_default() as f32);
        Point::new(x, y)
    };
    let corners = annotation["boundingPoly"]["vertices"].as_array()?.iter().map(corner);
    let Rect { x0, y0, x1, y1 } = Rect::around(corners)?;
    let bounds = Some(pinscribe_proto::Rect { x0, y0, x1, y1 });
    Some(Word { text: annotation["description"].as_str()?.into(), bounds })
}
