//! The confusion matrix, and the metrics that depend only on the class chosen.

/// Weight by true class, then by predicted class. The last row is for labels that training never had.
pub(crate) struct Confusion {
    cells: Vec<Vec<f64>>,
}

/// One class against the rest. As in scikit-learn, a share of nothing is 0.
#[derive(Clone, Copy)]
pub(crate) struct Outcomes {
    pub hits: f64,
    pub actual: f64,
    pub predicted: f64,
}

impl Outcomes {
    pub fn precision(self) -> f64 {
        share(self.hits, self.predicted)
    }

    pub fn recall(self) -> f64 {
        share(self.hits, self.actual)
    }

    pub fn f1(self) -> f64 {
        share(2.0 * self.hits, self.actual + self.predicted)
    }

    pub fn occurs(&self) -> bool {
        self.actual + self.predicted > 0.0
    }
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// NaN if there are no values.
pub(crate) fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

impl Confusion {
    pub fn new(classes: usize) -> Self {
        Self { cells: vec![vec![0.0; classes]; classes + 1] }
    }

    pub fn add(&mut self, actual: u32, predicted: u32, weight: f64) {
        let unknown = self.cells.len() - 1;
        self.cells[unknown.min(actual as usize)][predicted as usize] += weight;
    }

    pub fn total(&self) -> f64 {
        self.cells.iter().flatten().sum()
    }

    pub fn outcomes(&self, class: usize) -> Outcomes {
        let predicted_as_class = |row: &Vec<f64>| row.get(class).copied().unwrap_or(0.0);
        Outcomes {
            hits: predicted_as_class(&self.cells[class]),
            actual: self.cells[class].iter().sum(),
            predicted: self.cells.iter().map(predicted_as_class).sum(),
        }
    }

    /// The share of the class's own weight, and of all other weight, that is predicted as the class. NaN of no weight.
    pub fn shares_predicted_as(&self, class: usize) -> [f64; 2] {
        [true, false].map(|own| {
            let rows = self.cells.iter().enumerate().filter(|&(actual, _)| (actual == class) == own);
            rows.clone().map(|(_, row)| row[class]).sum::<f64>() / rows.flat_map(|(_, row)| row).sum::<f64>()
        })
    }

    pub fn each_class(&self) -> impl Iterator<Item = Outcomes> {
        (0..self.cells.len()).map(|class| self.outcomes(class))
    }

    pub fn accuracy(&self) -> f64 {
        self.each_class().map(|class| class.hits).sum::<f64>() / self.total()
    }

    pub fn balanced_accuracy(&self) -> f64 {
        mean(self.each_class().filter(|class| class.actual > 0.0).map(Outcomes::recall))
    }

    pub fn into_rows(mut self) -> Vec<Vec<f64>> {
        self.cells.pop_if(|unknown| unknown.iter().all(|&weight| weight == 0.0));
        self.cells
    }
}
