//! What each language calls things.

use gridstep_ir::Dialect;

pub(super) struct Terms {
    pub item: &'static str,
    pub group: &'static str,
    /// The same where it has to stand alone.
    pub work_group: &'static str,
    pub sub_group: &'static str,
    pub local: &'static str,
    pub private: &'static str,
}

pub(super) fn of(dialect: Dialect) -> &'static Terms {
    match dialect {
        Dialect::OpenCl => &Terms {
            item: "work-item",
            group: "group",
            work_group: "work-group",
            sub_group: "sub-group",
            local: "local",
            private: "private",
        },
        Dialect::Cuda => &Terms {
            item: "thread",
            group: "block",
            work_group: "block",
            sub_group: "warp",
            local: "`__shared__`",
            private: "local",
        },
    }
}
