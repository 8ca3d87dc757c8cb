"""`terrazzo completion`, and the names that options complete to."""

import click
from click.shell_completion import get_completion_class

from terrazzo.cli.printing import examples


@click.command(short_help="Print a script for shell completion.", epilog=examples("completion bash"))
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes SHELL complete commands, options and names.

    In ~/.bashrc or ~/.zshrc, write: eval "$(terrazzo completion bash)", or zsh. For fish, save it as
    ~/.config/fish/completions/terrazzo.fish.
    """
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(context.find_root().command, {}, "terrazzo", "_TERRAZZO_COMPLETE").source())


def method_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from terrazzo.methods.choice import METHODS

    return [name for name in METHODS if name.startswith(typed)]


def feature_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from terrazzo.colour.spaces import SPACES
    from terrazzo.features.choice import FEATURES

    return [name for name in ("auto", *FEATURES, *SPACES) if name.startswith(typed)]
