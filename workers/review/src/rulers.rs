//! Reference rulers that a curator marks with two clicks.

use pinscribe_imaging::geometry::Point;
use pinscribe_runtime::references;
use pinscribe_stages::references::{Annotation, Outline};
use serde::Deserialize;

use crate::desk::Desk;
use crate::refusal::{Answer, Refusal};

#[derive(Deserialize)]
pub struct Marking {
    image: String,
    name: String,
    ends: [[f32; 2]; 2],
    cm: f32,
}

impl Desk {
    pub(crate) async fn mark_ruler(
        &self,
        Marking { image, name, ends, cm }: Marking,
    ) -> Answer<()> {
        let (seen, _) = self.photo(&image)?;
        let ends = ends.map(|[x, y]| Point::new(x, y));
        let annotation = Annotation { name, outline: Outline::Unknown, ends, cm };
        let made = self.with_original(seen, move |file| Ok(annotation.reference(file)?)).await;
        let reference =
            made.map_err(|cause| Refusal::invalid(format!("No reference was made: {cause:#}.")))?;
        Ok(references::mark(&self.ledger.store, &reference).await?)
    }
}
