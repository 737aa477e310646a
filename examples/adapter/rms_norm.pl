#!/usr/bin/env perl
# normcheck check --command 'perl examples/adapter/rms_norm.pl'
use strict;
use warnings;
use List::Util qw(product sum);

sub rms_norm {
    my ($row, $weight, $epsilon) = @_;
    my $root = sqrt(sum(map { $_ * $_ } @$row) / @$row + $epsilon);
    return map { $weight->[$_] * $row->[$_] / $root } 0 .. $#$row;
}

sub receive {
    read(STDIN, my $length, 8) == 8 or exit;
    read(STDIN, my $frame, unpack("Q<", $length));
    return $frame;
}

sub reply { print pack("Q</a*", shift) }

binmode $_ for *STDIN, *STDOUT;
$| = 1;
reply(receive() eq "normcheck 1 rms_norm" ? "normcheck 1 float64" : "normcheck 1 none");
while (1) {
    my @numbers = unpack "d<*", receive();
    my ($x, $weight, $epsilon) = map {
        my $rank  = shift @numbers;
        my @shape = splice @numbers, 0, $rank;
        [splice @numbers, 0, product(@shape)];
    } 1 .. 3;
    my @y;
    push @y, rms_norm([splice @$x, 0, scalar @$weight], $weight, @$epsilon) while @$x;
    reply(pack "d<*", 0, 2, @y / @$weight, scalar @$weight, @y);
}
