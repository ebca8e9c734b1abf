// Nothing is recorded while sampling.
