//! Why a request was not carried out.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

pub struct Refusal(pub StatusCode, pub String);

pub type Answer<T> = Result<T, Refusal>;

impl Refusal {
    pub fn invalid(cause: impl Into<String>) -> Self {
        Self(StatusCode::BAD_REQUEST, cause.into())
    }

    pub fn forbidden(cause: &str) -> Self {
        Self(StatusCode::FORBIDDEN, cause.into())
    }

    pub fn gone() -> Self {
        Self(StatusCode::NOT_FOUND, "That is not there, or no longer.".into())
    }

    pub fn changed() -> Self {
        Self(
            StatusCode::CONFLICT,
            "That has changed since you opened it, so nothing was saved.".into(),
        )
    }
}

impl<E: Into<anyhow::Error>> From<E> for Refusal {
    fn from(fault: E) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, format!("{:#}", fault.into()))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}
