"""Private: the Cuckoo filter, whose buckets are the rows that PIR fetches."""
