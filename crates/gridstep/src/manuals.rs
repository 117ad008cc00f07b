//! The man pages and shell completions that the packages hold.

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;
use std::fs::{File, create_dir_all};
use std::path::Path;

const COMPLETIONS: [(Shell, &str, &str); 3] = [
    (Shell::Bash, "bash-completion/completions", "gridstep"),
    (Shell::Fish, "fish/vendor_completions.d", "gridstep.fish"),
    (Shell::Zsh, "zsh/vendor-completions", "_gridstep"),
];

pub fn write(whole: Command, share: &Path) -> Result<()> {
    // The completions would offer hidden commands too.
    let shown = whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let about = whole.get_about().cloned().unwrap_or_default();
    let mut command = Command::new("gridstep").version(env!("CARGO_PKG_VERSION")).about(about).subcommands(shown);
    create_dir_all(share.join("man/man1"))?;
    clap_mangen::generate_to(command.clone(), share.join("man/man1"))?;
    for (shell, folder, name) in COMPLETIONS {
        create_dir_all(share.join(folder))?;
        clap_complete::generate(shell, &mut command, "gridstep", &mut File::create(share.join(folder).join(name))?);
    }
    Ok(())
}
