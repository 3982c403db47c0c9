//! How a file lists its tests.

use testkit::Scene;

/// A test's name and function.
pub type Test = (&'static str, fn(Scene));

/// Lists a file's tests. The compiler reports one that is left out as unused.
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[crate::list::Test] = &[$((concat!(module_path!(), "::", stringify!($test)), $test)),*];
    };
}
