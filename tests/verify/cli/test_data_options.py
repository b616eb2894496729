import click

from verify.cli import options


@click.command()
@click.option("--before", default=1)
@options.data
@click.option("--after", default=2)
def command(before, load_data, after):
    return before, load_data(), after


def run(*arguments):
    return command.main(list(map(str, arguments)), standalone_mode=False)


def test_a_built_in_name_needs_no_other_option():
    before, data, after = run("--data", "xor", "--after", 5)
    assert (before, data.name, after) == (1, "xor", 5)


def test_every_option_reaches_the_reader(tmp_path):
    path = tmp_path / "t.tsv"
    path.write_text("9\t8\t7\tid\na\tx\t0,125\t0\nb\ty\t0,375\t1\nc\tz\t0,25\t0,5\nc\tz\t?\t0\n")
    flags = "--header --label 9 --positive a --positive c --drop 8 --keep id --drop-missing --decimal , --centre --bias"
    _, data, _ = run("--data", path, *flags.split())
    assert data.y.tolist() == [1, -1, 1]
    assert (data.x / data.scale).round(12).tolist() == [[-0.125, -0.5, 1], [0.125, 0.5, 1], [0, 0, 1]]
