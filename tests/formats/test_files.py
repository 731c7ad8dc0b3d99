import sys
from concurrent.futures import ThreadPoolExecutor

from exactcheck.formats.files import parse_toml


def test_threads_do_not_race_on_the_integer_digit_limit():
    limit = sys.get_int_max_str_digits()
    text = "".join(f"key{index} = 1\n" for index in range(3000)) + f"long = 1{'0' * 5000}"
    with ThreadPoolExecutor(4) as executor:
        assert all(table["long"] == 10**5000 for table in executor.map(parse_toml, [text] * 16))
    assert sys.get_int_max_str_digits() == limit
