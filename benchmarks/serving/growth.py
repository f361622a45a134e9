def measure(*a):
    pass
